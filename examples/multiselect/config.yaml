annotation_task_name: "Example: ticket topics"
task_description: >-
  Made-up support tickets, each about any number of topics.
  The judge's replies were recorded from SmolLM2-360M-Instruct under Ollama (k = 3).

data_files: [items.csv]

annotation_schemes:
  - annotation_type: multiselect
    name: topics
    description: What does the customer complain about?
    labels: [delivery, billing, quality]

judge_calibration:
  recorded: [replies.jsonl]
  # models:
  #   - {endpoint_type: ollama, model: your-model, temperature: 0.7}
  k_samples: 3
