annotation_task_name: "Example: RAG answers"
task_description: >-
  A help bot answers questions about a made-up database service from retrieved passages.
  A model wrote all the questions, passages and answers. The judge is a short Python function
  that compares words and numbers, so no model is called.

data_files: [items.jsonl]
item_properties:
  text_key: answer
  context_keys: [question, passages]
  slice_keys: [topic]
  formats: {answer: markdown, passages: passages}

annotation_schemes:
  - annotation_type: radio
    name: grounded
    description: Do the passages support everything that the answer says?
    guidelines: >-
      Use only the passages. One claim that they contradict, mark as out of date or do not contain
      makes the answer unsupported. Correct arithmetic, translation and an honest "I could not
      find that" are supported.
    labels: [supported, unsupported]

judge_calibration:
  models:
    - {endpoint_type: python, name: word-overlap, function: "judge.py:judge"}
    # - {endpoint_type: ollama, model: your-model}
  k_samples: 1
  sampling: {strategy: all}
  # For a report without labelling, uncomment these lines. The labels are model-labelled: no
  # person made them, so where the report says “people”, read “the reference model”.
  # human:
  #   labels: [model-labelled.csv]
