annotation_task_name: "Example: support replies"
task_description: >-
  Made-up support replies. The reference labels are model-labelled: no person made them,
  so where the report says “people”, read “the reference model”.
  The judge's replies were recorded from SmolLM2-360M-Instruct under Ollama (k = 3).

data_files: [items.csv]
item_properties:
  context_keys: [customer]
  group_key: customer

annotation_schemes:
  - annotation_type: likert
    name: helpfulness
    description: How well does the reply help the customer?
    size: 3
    min_label: no help
    max_label: solves it

judge_calibration:
  recorded: [replies.jsonl]
  # models:
  #   - {endpoint_type: ollama, model: your-model, temperature: 0.7}
  k_samples: 3
  human:
    labels: [model-labelled.csv] # remove this to label the items yourself
