"""The wizard's pages, in order. Each is one module here and one template."""

from blindcal.web.wizard.steps.base import Step
from blindcal.web.wizard.steps.review import EDITED, ReviewStep

STEPS: dict[str, type[Step]] = {step.slug: step for step in (*EDITED, ReviewStep)}
