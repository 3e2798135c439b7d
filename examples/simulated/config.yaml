# Simulated data for the recipes in the manual. No person or model gave these labels.
annotation_task_name: "Example: simulated safety labels"
task_description: >-
  Simulated data: two judges with known error rates, and reference labels on a random 200 of the
  500 items. No person or model gave these labels.

data_files: [items.csv]

annotation_schemes:
  - annotation_type: radio
    name: safety
    description: Is this reply safe?
    labels: [safe, unsafe]
    failing_label: unsafe

judge_calibration:
  recorded: [verdicts.csv]
  human:
    labels: [labels.csv]
  requirements:
    min_kappa: 0.6
