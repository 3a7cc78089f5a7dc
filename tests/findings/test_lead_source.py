"""What melville/2a says about the signs of Eq. 1's scores, and about where the lead comes from."""

from prose import Page, number, span, table


def sets_of(rows):
    *others, last = list(rows.dataset) or ["no set"]
    return f"{', '.join(others)} and {last}" if others else last


def measured():
    signs, tests = table("melville_score_signs"), table("melville_lead_sources")
    mean = tests.groupby("policy").lead.mean().map(number)
    wins = tests.query("lead > 0 and p < 0.05").set_index("policy")
    losses = table("melville_halves_against_whole").query("lead < 0 and p < 0.05").set_index("policy")
    return [
        f"In the full run, {span(signs.percent_above_0)}% of the scores are above zero, depending on the "
        f"set, and {span(signs.percent_below_0)}% are below it. The rest are exactly zero.",
        f"Averaged over the sets, Sampled EU leads random buying by {mean.sampled_eu} points. Choosing the "
        f"good cells alone gives {mean.choose_good}, and avoiding the harmful ones alone gives "
        f"{mean.avoid_harmful}.",
        "By the paper's test, choosing alone beats random buying on "
        f"{sets_of(wins[wins.index == 'choose_good'])}; avoiding alone does so on "
        f"{sets_of(wins[wins.index == 'avoid_harmful'])}",
        "Against the whole method, choosing alone is significantly behind on "
        f"{sets_of(losses[losses.index == 'choose_good'])}; avoiding alone is behind on "
        f"{sets_of(losses[losses.index == 'avoid_harmful'])}.",
    ]


def test_where_the_lead_comes_from():
    tests = table("melville_lead_sources").set_index(["policy", "dataset"])
    with Page("melville/2a_expected_utility") as page:
        page.says(*measured())
        page.holds(
            (tests.lead["choose_good"] > 2 * tests.lead["avoid_harmful"]).all(),
            "The lead comes mainly from choosing the good cells",
        )
        page.holds(tests.high_uncorrected["avoid_harmful", "car"] < 0, "on car it does worse than random")
        page.holds((tests.low * tests.high < 0).all(), "the thin lines, for a new sample, all include zero")
