# A study that needs no key and no network. Paths are relative to this file.
annotation_task_name: "Demo: product reviews"
task_description: >-
  Can two very small models tell a happy customer from an unhappy one? Label 20 made-up reviews
  to find out. The judges' replies were recorded from SmolLM2-360M-Instruct and
  SmolLM2-135M-Instruct under Ollama, five for each review (k = 5), so no model is called now.

data_files: [examples/demo/items.csv]
item_properties:
  id_key: id
  text_key: text
  slice_keys: [style] # plain, negation, mixed, sarcasm or implied; hidden from people and judges

annotation_schemes:
  - annotation_type: radio
    name: sentiment
    description: Is this review positive or negative overall?
    guidelines: Go by what the writer means. If a review is mixed, choose the side that it ends up on.
    labels: [positive, negative]

judge_calibration:
  recorded: [examples/demo/replies.jsonl]

  # To add a live judge, uncomment `models` and one of its entries, and name a model that you have.
  # models:
  #   - endpoint_type: ollama
  #     model: your-model
  #     temperature: 0.7
  #   - endpoint_type: openai # or any OpenAI-compatible server
  #     model: your-model
  #     base_url: https://api.openai.com/v1
  #     api_key: ${OPENAI_API_KEY}

  # The replies were recorded with this prompt. Small models need its examples; a larger model
  # does not. Remove this prompt to use the default prompt.
  prompt: |-
    {description} {guidelines}
    Labels: {labels}

    "It broke in a week." This review is negative.
    "Does the job well." This review is positive.
    "Poor quality, do not buy." This review is negative.
    "Lovely, I use it every day." This review is positive.

    "{text}" This review is
  k_samples: 5
  sampling: {strategy: random, sample_size: 20, seed: 42}
