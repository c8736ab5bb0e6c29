"""The rule for ids, which the services and the SDK share."""

import re

from haversack import limits

# A brace would move the hash tag of a key, and control characters separate the parts of index entries.
# A lone surrogate has no form in UTF-8, so no request can carry it.
is_id = re.compile(rf"[^{{}}\x00-\x1f\x7f-\x9f\ud800-\udfff]{{1,{limits.ID_CHARACTERS}}}").fullmatch
