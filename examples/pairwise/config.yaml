annotation_task_name: "Example: two assistants"
task_description: >-
  Made-up answers from two imaginary systems.
  The judge's replies were recorded from SmolLM2-360M-Instruct under Ollama (k = 3).

data_files: [items.jsonl]
item_properties:
  text_key: chat
  response_keys: [first, second]
  system_keys: [first_system, second_system]
  slice_keys: [kind]

annotation_schemes:
  - annotation_type: pairwise
    name: preference
    description: Which answer is better?

judge_calibration:
  recorded: [replies.jsonl]
  # models:
  #   - {endpoint_type: ollama, model: your-model, temperature: 0.7}
  k_samples: 3
