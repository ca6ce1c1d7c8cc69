"""Presenter mode and the glossary."""

import pytest


def get_dialog(tab):
    return tab.page.get_by_role("dialog", name="Presenter view")


def test_presenter_mode_enlarges_plot_moves_sliders_and_sets_url_hash(server, open_tab):
    tab = open_tab(server)
    tab.wait_for_value(tab.page.get_by_role("slider").count, 4)
    tab.wait_for_plots()
    initial_frame = tab.get_plot_frame("mean")
    tab.page.get_by_role("button", name="Fill the window").nth(1).click()
    tab.wait_until(lambda: tab.get_plot_frame("mean")["width"] > 3 * initial_frame["width"])
    assert get_dialog(tab).get_by_role("slider").count() == 2
    tab.enter_value("Mass M", 2)
    tab.wait_until(lambda: tab.page.url == server + "?prior.mass=2#present=mean")

    tab.page.reload()
    get_dialog(tab).get_by_text("Expected clusters in the middle").wait_for()
    tab.enter_value("Mass M", -1)
    get_dialog(tab).get_by_text("“Mass M” is -1").wait_for()
    tab.wait_until(lambda: 0 < tab.get_text_opacity("Expected clusters in the middle") < 0.5)
    tab.enter_value("Mass M", 2)
    tab.page.keyboard.press("PageUp")
    get_dialog(tab).get_by_text("by taking M = 5.23").wait_for()
    tab.click_button("Hide the answer")
    assert tab.get_text_opacity("by taking M = 5.23") == 0
    tab.page.keyboard.press("Escape")
    tab.wait_until(lambda: tab.page.url == server + "?prior.mass=2")
    tab.wait_until(lambda: tab.get_plot_frame("mean")["width"] == initial_frame["width"])
    assert not get_dialog(tab).count() and tab.drag_slider("Mass M", 0.9) > 2


@pytest.mark.parametrize(
    ("link", "text", "slider_count"),
    [
        ("?page=paper#present=figure-1-1", "Distance from the baseline", 0),
        ("?page=lessons&lessons.number=2&lessons.whole=true#present=mean.2", "Expected clusters", 2),
        ("?page=compare&compare.run=true#present=summary", "Local mass is more stable here", 1),
        ("?page=compare&compare.run=true#present=k-independence", "Mean K goes from", 1),
    ],
)
def test_url_hash_opens_presenter_mode_on_any_page(server, open_tab, link, text, slider_count):
    tab = open_tab(server + link)
    get_dialog(tab).get_by_text(text).first.wait_for()
    tab.wait_for_value(get_dialog(tab).get_by_role("slider").count, slider_count)
    tab.click_button("Close")
    tab.wait_until(lambda: "#" not in tab.page.url)


def test_term_is_underlined_once_in_a_layout_and_never_in_a_title_or_key(server, open_tab):
    tab = open_tab(server)
    tab.enter_value("Mass M", 2)
    tab.wait_for_text("by taking M = 5.23")
    tab.wait_for_plots()
    names = tab.page.locator(".control-layout .marked.term").evaluate_all(
        "terms => terms.map((term) => term.entry.name)"
    )
    assert len(names) == len(set(names)) > 5
    assert not tab.page.locator(":is(h2, .title, .key, button) .term").count()


def test_glossary_tooltip_opens_by_mouse_touch_and_keyboard(server, open_tab):
    tab = open_tab(server, touch=True)
    tooltip = tab.page.get_by_role("tooltip")
    terms = tab.page.locator(".term")
    terms.get_by_text("Mass M", exact=True).wait_for()
    terms.get_by_text("base variance").first.wait_for()
    tab.wait_for_plots()
    terms.get_by_text("M*", exact=True).first.hover()
    assert tooltip.inner_text().startswith("M*: The mass that lies in the middle")
    terms.get_by_text("Mass M", exact=True).tap()
    tab.wait_until(lambda: tooltip.inner_text().startswith("mass M: "))
    assert not tab.get_input("Mass M").evaluate("input => input.matches(':focus')")
    terms.get_by_text("base variance").first.focus()
    tab.page.keyboard.press("Tab")
    assert tooltip.inner_text().startswith("independence")
    tab.page.keyboard.press("Escape")
    assert not tooltip.count()
    assert tab.read_tooltip("middle", -7.5, 0.2)[-1].startswith("base measure G0: ")  # over the axis's label
    tab.click_button("Glossary")
    tab.wait_for_text("The factor by which the base's variance is multiplied")
