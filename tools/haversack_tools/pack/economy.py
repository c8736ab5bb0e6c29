"""Finds the loops of purchases, recipes and sales that make money or items from nothing."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from haversack_inventory.catalog.schema import Catalog, Offer
from haversack_kit.content.new_items import Ingredient, NewItem
from haversack_kit.content.schema import KeyPath, Problem
from haversack_kit.content.tags import tag_and_above
from haversack_tools.pack.loops import MOST_LOOPS, find_loops, gains_of

# Ids hold no braces, so this keeps "anything with this tag" apart from the items.
_ANY = "{%s}"


class Deal(NamedTuple):
    """Something that a player can do over and over."""

    effect: Counter[str]
    """By item, what one such deal gives, less what it takes."""
    name: str = ""
    """Empty for letting an item stand for its tag."""
    terms: str = ""
    path: KeyPath = ()


class Loop(NamedTuple):
    steps: list[tuple[Deal, float]]
    """In an order in which they can be done, each with its number of times in one round."""
    gains: dict[str, float]

    @property
    def name(self) -> str:
        """It has no figures, so a pack that accepts the loop goes on doing so when they change."""
        return " → ".join(deal.name for deal, _ in self.steps)

    def __str__(self) -> str:
        gains = " and ".join(f"{_figure(amount)} {item}" for item, amount in self.gains.items())
        steps = "; ".join(f"{_figure(times)} × {deal.terms}" for deal, times in self.steps)
        made = " and ".join(self.gains)
        return f"a loop makes {made} from nothing: {self.name}. A round gains {gains} ({steps})"


def loops_in(catalog: Catalog) -> list[Loop]:
    """Returns `MOST_LOOPS` at most. Any other loop shares a step with one of these."""
    deals = [*_purchases(catalog), *_crafts(catalog), *_sales(catalog)]
    deals += _stand_ins(catalog, deals)
    return [_loop(deals, times) for times in find_loops([deal.effect for deal in deals])]


def loop_problems(catalog: Catalog) -> Iterator[Problem]:
    loops = loops_in(catalog)
    for loop in loops:
        yield Problem(loop.steps[-1][0].path, str(loop))
    if len(loops) == MOST_LOOPS:
        yield Problem(("vendors",), f"the search for loops stopped at {MOST_LOOPS}, and there may be more")


def _offers(catalog: Catalog) -> Iterator[tuple[str, str, Offer, str]]:
    for vendor, prices in catalog.vendors.items():
        for item, offer in prices.offers.items():
            yield vendor, item, offer, offer.currency or prices.currency


def _purchases(catalog: Catalog) -> Iterator[Deal]:
    """Finite goods count too, since vendors are stocked again. What has a limit for life does not."""
    for vendor, item, offer, currency in _offers(catalog):
        if (offer.buy_price is None and not offer.price) or (offer.limit and not offer.limit.per_seconds):
            continue
        paid = _needs(offer.price) + Counter({currency: offer.buy_price or 0})
        terms = f"buy for {_listed(paid)}"
        if period := offer.limit or offer.restock:
            terms += f", {period.count:,} in {period.per_seconds:,.0f} s at most"
        path = "vendors", vendor, "offers", item
        yield Deal(_less(_made([offer.goods(item, 1)]), paid), f"buy {item} from {vendor}", terms, path)


def _crafts(catalog: Catalog) -> Iterator[Deal]:
    for name, recipe in catalog.recipes.items():
        made, used = _made(recipe.outputs), _needs(recipe.inputs)
        terms = f"craft {_listed(made)} from {_listed(used)}"
        yield Deal(_less(made, used), f"craft {name}", terms, ("recipes", name))


def _sales(catalog: Catalog) -> Iterator[Deal]:
    for vendor, item, offer, currency in _offers(catalog):
        if offer.sell_price:
            proceeds, path = Counter({currency: offer.sell_price}), ("vendors", vendor, "offers", item)
            terms = f"sell for {_listed(proceeds)}"
            yield Deal(_less(proceeds, Counter([item])), f"sell {item} to {vendor}", terms, path)


def _stand_ins(catalog: Catalog, deals: Sequence[Deal]) -> list[Deal]:
    """Lets each item that a deal gives stand for the tags that a deal takes."""
    tags = {good.strip("{}") for deal in deals for good in deal.effect if good.startswith("{")}
    items = {good for deal in deals for good, amount in deal.effect.items() if amount > 0}
    return [
        Deal(Counter({item: -1, _ANY % tag: 1}))
        for item in sorted(items)
        for tag in sorted(
            tags & {each for own in catalog.items[item].tags for each in tag_and_above(own.lower())}
        )
    ]


def _made(items: Iterable[NewItem], times: int = 1) -> Counter[str]:
    made: Counter[str] = Counter()
    for each in items:
        made += Counter({each.item: each.count * times}) + _made(each.contents, each.count * times)
    return made


def _needs(ingredients: Iterable[Ingredient]) -> Counter[str]:
    needs: Counter[str] = Counter()
    for each in ingredients:
        needs[each.item or _ANY % str(each.tag).lower()] += each.count
    return needs


def _less(gained: Counter[str], lost: Counter[str]) -> Counter[str]:
    return Counter({good: amount for good in gained | lost if (amount := gained[good] - lost[good])})


def _loop(deals: Sequence[Deal], shares: dict[int, float]) -> Loop:
    least = min(share for index, share in shares.items() if deals[index].name)
    scale = math.lcm(
        *(Fraction(share / least).limit_denominator(1000).denominator for share in shares.values())
    )
    times = {index: share / least * (scale if scale <= 1000 else 1) for index, share in shares.items()}
    gains = gains_of([deal.effect for deal in deals], times) or {}
    steps = [(deals[index], times[index]) for index in _in_order(deals, sorted(times)) if deals[index].name]
    return Loop(steps, {_shown(good): amount for good, amount in gains.items()})


def _in_order(deals: Sequence[Deal], left: list[int]) -> Iterator[int]:
    """Starts with the first deal, and goes on with one that takes only goods that have come up."""
    held = set(deals[left[0]].effect)
    while left:
        index = next(
            (each for each in left if all(n > 0 or g in held for g, n in deals[each].effect.items())), left[0]
        )
        left.remove(index)
        held |= deals[index].effect.keys()
        yield index


def _shown(good: str) -> str:
    return f"of {good.strip('{}')}" if good.startswith("{") else good


def _listed(goods: Counter[str]) -> str:
    return " and ".join(f"{count:,} {_shown(good)}" for good, count in goods.items()) or "nothing"


def _figure(number: float) -> str:
    return f"{number:,.3f}".rstrip("0").rstrip(".") if number >= 1 else f"{number:.3g}"
