import re

from playwright.sync_api import expect


def test_a_sergeants_week(city, serve, visit):
    sergeant = visit(serve(city)).sign_in("central-supervisor", at="/patrol/briefing?shift=Night")
    page = sergeant.page
    sergeant.sees("The most harmful come first")
    sergeant.press("Make the plan")
    sergeant.sees("Central · Night shift")
    sergeant.sees("Wed 1 Jan 2025, 22:00 to Thu 06:00")
    sergeant.sees(re.compile(r"About 1 shift in \d+ has an incident here"))
    sergeant.sees("no ground for stopping")

    sergeant.press("Plan")
    places = page.get_by_role("region", name="The places")
    places.get_by_role("button", name=re.compile("^Pin")).last.click()
    pinned = places.get_by_role("button", name=re.compile("^Unpin")).get_attribute("aria-label")
    places.get_by_role("button", name=re.compile("^Veto")).first.click()
    sergeant.fill(Reason="Road works <b>")
    sergeant.press("Veto this place")
    sergeant.sees("Road works <b>")
    sergeant.fill(Cars="3", Free_minutes_per_car="10")
    sergeant.press("Replan")
    sergeant.sees("The free minutes are the limit")
    assert "400" in sergeant.problems.pop()
    sergeant.fill(Free_minutes_per_car="90")
    sergeant.press("Replan")
    expect(page.locator(".lane")).to_have_count(3)
    expect(places.get_by_role("button", name=pinned)).to_be_visible()
    sergeant.fill(Cars="2")
    expect(page.get_by_role("button", name="Issue the plan")).to_have_count(0)
    sergeant.fill(Cars="3")
    sergeant.press("Issue the plan")
    sergeant.sees("It is frozen")
    sergeant.finds_it_accessible()

    sergeant.press("Open the briefing")
    page.get_by_label("Briefing for").select_option("A page for each car")
    sergeant.sees("Car 3 · Central")
    sergeant.sees("The most harmful come first")
    for paper in ("Letter", "A4"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 3
    assert "<rtept" in sergeant.downloaded("GPX")
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("button", name="Done").first.click()
    page.get_by_label("min", exact=True).fill("20")
    with page.expect_response(re.compile("/patrol/visits/")):
        page.keyboard.press("Enter")
    sergeant.finds_it_accessible()

    sergeant.press("Follow-up")
    sergeant.sees(re.compile(r"20 of \d+ min"))
    sergeant.sees("Share of patrol time")
    sergeant.sees("Waiting for data")
    sergeant.finds_it_accessible()
    sergeant.press("Shifts and priorities")
    sergeant.sees("22:00–06:00")
