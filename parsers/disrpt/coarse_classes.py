"""Five classes of relations by their meaning, for the labels of RST, SDRT and the PDTB."""

import re

#: The PDTB's top level, and a class for relations that concern the speaker or the text itself.
#: The first that matches is taken. The stems cover the corpora's misspellings too.
_PATTERNS = {
    "contingency": "contingency|caus|result|reason|consequence|expla|evidence|justif|moti[vb]ation"
    "|purpose|goal|enablement|condition|unless|otherwise",
    "comparison": "comparison|contrast|concession|thesis|anthitesis|correction",
    "temporal": "temp|sequence|narration|flashback|circumstance|progression",
    "presentation": "attribution|backgroun|preparation|organization|frame|topic|topid|comment"
    "|evaluation|interpretation|question|query|q_elab|solution|acknowledge|hypophora",
}
_DEFAULT = "expansion"


def coarse_class(label: str) -> str:
    """The label's class. Elaboration, lists, restatement, manner and unknowns are "expansion"."""
    found = (name for name, stems in _PATTERNS.items() if re.search(stems, label, re.IGNORECASE))
    return next(found, _DEFAULT)
