"""The wizard's pages, in order. Each is one module here and one template."""

from app.web.wizard.steps.base import Step
from app.web.wizard.steps.review import EDITED, ReviewStep

STEPS: dict[str, type[Step]] = {step.slug: step for step in (*EDITED, ReviewStep)}
