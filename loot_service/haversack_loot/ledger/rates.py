"""Sets what has dropped beside the odds of the contexts and versions in which it was drawn."""

import math
from collections.abc import Sequence

from haversack.v1 import loot_pb2 as pb
from haversack_kit.ledger import in_64_bits
from haversack_loot import messages
from haversack_loot.heavy_work import odds_in_turn
from haversack_loot.ledger.totals import Observed
from haversack_loot.versions import Content


async def compare(
    content: Content, origin: pb.LootOrigin, pairs: Sequence[Observed]
) -> pb.GetDropRatesResponse:
    response = pb.GetDropRatesResponse(draws=sum(pair.draws for pair in pairs))
    rates: dict[str, pb.DropRate] = {}

    def rate_of(definition: str) -> pb.DropRate:
        return rates.setdefault(definition, pb.DropRate(definition=definition))

    for version, context, draws, hits in sorted(pairs, key=lambda pair: pair.version):
        edition, plan = await content.plan(messages.read_subject(origin, context), version)
        odds = await odds_in_turn(edition.ruleset, plan, None)
        response.is_estimate |= bool(odds.estimated_from)
        response.has_pity |= edition.ruleset.uses_counters(plan)
        for definition, (chance, mean) in odds.items.items():
            rate = rate_of(definition)
            rate.expected_draws += draws * chance
            rate.expected_amount += draws * mean
            rate.deviation = math.hypot(rate.deviation, math.sqrt(max(draws * chance * (1 - chance), 0)))
        for definition, hit, amount in hits:
            rate = rate_of(definition)
            rate.draws += hit
            rate.amount = in_64_bits(rate.amount + amount)
    response.items.extend(sorted(rates.values(), key=lambda rate: (-rate.expected_draws, rate.definition)))
    return response
