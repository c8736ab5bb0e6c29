class Refusal(Exception):
    """The service must refuse, and may give any one of these reasons."""

    def __init__(self, *reasons):
        super().__init__(*sorted(reasons))
        self.reasons = set(reasons)
        self.operation = None


def require(condition, *reasons):
    if not condition:
        raise Refusal(*reasons)


def refuse_for(reasons):
    require(not reasons, *reasons)


def in_any_order(*steps):
    """The steps' values. The manual does not say which is checked first, so their refusals are pooled."""
    values, reasons = [], set()
    for step in steps:
        try:
            values.append(step())
        except Refusal as refusal:
            reasons |= refusal.reasons
    refuse_for(reasons)
    return values
