# 这项研究不需要密钥，也不需要联网。路径都相对于本文件。
language: zh # 报告文件的语言
annotation_task_name: 演示：商品评论
task_description: 两个很小的模型能分清顾客满不满意吗？标注 20 条虚构的评论就知道了。评审模型的回复是事先用 Ollama 运行 SmolLM2-360M-Instruct 和 SmolLM2-135M-Instruct 记录的，每条评论 3 次（k = 3），所以现在不会调用任何模型。

data_files: [items.csv]
item_properties:
  id_key: 编号
  text_key: 评论
  slice_keys: [写法] # 直白、否定、转折、反讽或暗示；标注员和评审模型都看不到

annotation_schemes:
  - annotation_type: radio
    name: 情感
    description: 这条评论总体上是正面还是负面？
    guidelines: 以作者的真实意思为准。如果有褒有贬，看最后落在哪一边。
    labels: [正面, 负面]

judge_calibration:
  recorded: [replies.jsonl]

  # 要实时调用评审模型，请取消下面几行的注释，并填上你的模型名称。
  # models:
  #   - endpoint_type: openai # 或任何兼容 OpenAI 接口的服务
  #     model: your-model
  #     base_url: https://api.openai.com/v1
  #     api_key: ${OPENAI_API_KEY}

  # 回复是用这个提示词记录的。小模型需要其中的示例，大模型不需要。删掉它就会使用默认提示词。
  prompt: |-
    {description}{guidelines}
    标签：{labels}

    “一周就坏了。”这条评论是负面的。
    “很好用。”这条评论是正面的。
    “质量差，别买。”这条评论是负面的。
    “很喜欢，每天都在用。”这条评论是正面的。

    “{text}”这条评论是
  k_samples: 3
  sampling: {strategy: random, sample_size: 20, seed: 42}
  # 不想标注、只想看报告，可以取消下面两行的注释。这些标签是模型标注的，没有人参与，
  # 所以报告里的“人工标注”应理解为“参考模型的标注”。
  # human:
  #   labels: [model-labelled.csv]
