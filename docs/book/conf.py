"""Sphinx's settings."""

project = html_title = "Learning when feature values cost money"
author = "The afa-lib contributors"
copyright = "2026"

extensions = ["myst_nb", "docs.book.mathml", "docs.book.search"]
exclude_patterns = ["_extra"]

myst_enable_extensions = ["dollarmath"]
myst_dmath_allow_space = myst_dmath_allow_digits = False  # so that two prices make no formula
myst_heading_anchors = 4
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
nb_code_prompt_show, nb_code_prompt_hide = "Show the code", "Hide the code"

html_theme = "sphinx_book_theme"
html_theme_options = {
    "use_download_button": False,  # it would offer the staged notebook, and not the real one
    "use_fullscreen_button": False,
    "navbar_persistent": [],
    "show_toc_level": 1,
}
html_context = {"default_mode": "auto"}
html_math_renderer = "mathml"
html_copy_source = html_use_index = False
html_static_path = ["static"]
html_css_files = ["book.css"]
html_js_files = [(name, {"defer": "defer"}) for name in ("controls.js", "playable.js", "book.js")]
