"""The words that announce an answer."""

from blindcal.schemes.language_files import listed_pattern, listed_words

VERDICTS = frozenset(
    {"label", "labels", "verdict", "grade", "winner", "decision", "judgment", "judgement"}
    | {"choice", "preference", "preferred", "preferred response"}
    | {"better response", "better answer"}
    | {"結論", "評価", "判定結果", "評価結果", "결론", "판정", "вердикт", "veredicto", "veredito"}
    | {"verdetto", "urteil", "etiqueta", "étiquette", "décision", "entscheidung"}
    | {*listed_words("verdict_cues")}
)
SCORES = frozenset(
    {"rating", "score", "スコア", "点数", "점수", "평점"}
    | {"оценка", "puntuación", "calificación", "pontuação", "punteggio", "bewertung", "punktzahl"}
    | {*listed_words("score_cues")}
)
"""Beside a label, these give a number that is something else."""
OF_THE_TASK = frozenset({"answer", "result", *listed_words("task_cues")})
"""These may give the answer to the task that is being judged."""
LOOSE = OF_THE_TASK | frozenset(
    {"conclusion", "classification", "category", "evaluation", "assessment"}
    | {"結果", "resultado", "résultat", "ergebnis", "respuesta"}
    | {*listed_words("loose_cues")}
)
"""These also head an explanation."""
TOTALS = frozenset({"overall", *listed_words("total_cues")})
CUES = VERDICTS | SCORES | LOOSE | TOTALS

FINAL = r"final|最終|최종|итоговая|итоговый" + listed_pattern("final")
OVERALL = r"overall|total|総合|gesamt" + listed_pattern("overall")
