annotation_task_name: "Example: contact details"
task_description: >-
  Made-up messages, some of which hold contact details.
  The judge's replies were recorded from SmolLM2-360M-Instruct under Ollama (k = 3).

data_files: [items.csv]

annotation_schemes:
  - annotation_type: span
    name: contacts
    description: Mark each phone number and email address.
    labels: [phone, email]

judge_calibration:
  recorded: [replies.jsonl]
  # models:
  #   - {endpoint_type: ollama, model: your-model, temperature: 0.7}
  k_samples: 3
