"""What the README, the start page and the page of choices say of the published results."""

from prose import Page, table

from afa_lib import load_dataset
from afa_lib.experiments.acquisition import schedule_for


def test_the_page_of_choices():
    audiology, vote = (len(load_dataset(name).X.dropna()) for name in ("audiology", "vote"))
    assert (table("melville_ties").zeros > 0.5).all()
    with Page("docs/choices.md") as page:
        page.says(f"only {audiology} rows of audiology and {vote} of vote are complete")
        for name in ["car", "audiology", "lymph", "vote"]:
            early, later = (schedule_for(load_dataset(name), start=start) for start in ("early", "later"))
            page.says(
                f"| {name} | {early.initial:,} | {later.initial:,} | {early.batch_size} × {early.steps} |"
            )
