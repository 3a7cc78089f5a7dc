from prose import Page

from afa_lib import SFL, beside_published, conditional_entropy


def test_the_race_of_sfl_under_equation_9():
    policy = SFL(loss=conditional_entropy, depth=25, ties="first")
    race = beside_published("kapoor_figure1", {"eq9": policy}, repeats=1, jobs=1, cache=False)
    error = race.pivot_table("value", "dataset", "policy")
    assert (error.eq9 > error.sfl).to_dict() == {"breast": False, "glass2": True}
    assert (error.rsfl < error.eq9).all()
    with Page("kapoor/3d_losses") as page:
        page.says("more errors under Eq. 9 than under Eq. 10 on glass2, and fewer on breast")
        page.says("RSFL beats it on both")
