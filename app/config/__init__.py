"""One typed model behind the YAML file and the wizard. Imports only `schemes`.

May import `schemes` and below.
"""
