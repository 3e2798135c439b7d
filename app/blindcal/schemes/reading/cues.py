"""The words that announce an answer."""

from blindcal.schemes.language_files import listed_words

VERDICTS = frozenset(
    {"label", "labels", "verdict", "grade", "winner", "decision", "judgment", "judgement"}
    | {"choice", "preference", "preferred", "preferred response"}
    | {"better response", "better answer"}
    | {"结论", "标签", "判定", "判断", "判定结果", "评估结果", "评价结果", "评判结果", "审核结果"}
    | {"結論", "評価", "判定結果", "評価結果", "결론", "판정", "вердикт", "veredicto", "veredito"}
    | {"verdetto", "urteil", "etiqueta", "étiquette", "décision", "entscheidung"}
)
SCORES = frozenset(
    {"rating", "score", "评分", "得分", "分数", "打分", "評分", "スコア", "点数", "점수", "평점"}
    | {"оценка", "puntuación", "calificación", "pontuação", "punteggio", "bewertung", "punktzahl"}
)
"""Beside a label, these give a number that is something else."""
LOOSE = frozenset(
    {"answer", "result", "conclusion", "classification", "category", "evaluation", "assessment"}
    | {"答案", "结果", "回答", "結果", "评价", "resultado", "résultat", "ergebnis", "respuesta"}
    | {*listed_words("loose_cues")}
)
"""These also head an explanation, or give the answer to the task that is being judged."""
TOTALS = frozenset({"overall", "总分", "總分", "总评"})
CUES = VERDICTS | SCORES | LOOSE | TOTALS

FINAL = r"final|最终|最終|최종|итоговая|итоговый"
OVERALL = r"overall|total|综合|总体|整体|総合|綜合|gesamt"
