"""What a judge's confidence is worth."""
