"""What a judge is: its kinds, providers and prompts, and how a reply is read. No database."""
