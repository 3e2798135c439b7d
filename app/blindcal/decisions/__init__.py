"""What follows from findings: requirements, a judge's standing, the gate and advice."""
