"""Blindcal: can I trust this LLM judge on my data?"""
