import re

from playwright.sync_api import expect

from tests.patterns import planted


def test_from_one_burglary_to_a_bulletin_and_the_other_tools(city, serve, visit):
    city.load(planted.EXPORT)
    analyst = visit(serve(city)).sign_in("analyst", at="/patterns/series?offence=Burglary")
    page = analyst.page
    analyst.sees("Burglary: 6 cases around")
    analyst.finds_it_accessible()
    analyst.fill(Case_number="ser-0")
    analyst.press("Find similar cases")
    analyst.sees("Narratives share rare words")
    analyst.press("Drop SER-5")
    for case in planted.SERIES[1:5]:
        analyst.press(f"Accept {case}")
    analyst.finds_it_accessible()
    analyst.press("Save as a series")
    analyst.fill(Name="<b>Roofs</b>", Notes_for_the_bulletin="Look up.")
    analyst.press("Save")
    analyst.press("Make the bulletin")
    for text in ("<b>Roofs</b>", "Look up.", "“B9” in 5 of 5", "03:00 to 04:00"):
        analyst.sees(text)
    analyst.sees_the_map()
    analyst.finds_it_accessible()
    assert planted.WORD not in page.content()
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) == 2

    page.goto("/patterns/rules")
    analyst.sees("held again in")
    analyst.sees("are Theft from vehicle, against")
    analyst.finds_it_accessible()

    page.goto("/patterns/clusters")
    analyst.sees("Do they last?")
    analyst.finds_it_accessible()
    analyst.press("Groups of beats")
    analyst.sees("How sound are they?")

    page.goto("/patterns/classes?show=review")
    analyst.sees("all but name the offence")
    expect(page.get_by_role("row").filter(has_text="WRONG-1")).to_contain_text("Robbery")
    analyst.press("Scores")
    analyst.sees("Random forest")
    analyst.finds_it_accessible()
    analyst.press("Likely here")
    analyst.sees("These are the overall shares")
    page.get_by_label("Hour", exact=True).select_option("23:00")
    analyst.sees("From time of day")
