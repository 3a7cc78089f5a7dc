"""Controls wired to a plain function. (`interact` stalls under papermill and swallows errors.)"""

import base64
import html
import inspect
import io
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
import pandas as pd
from IPython import get_ipython
from IPython.display import display
from matplotlib.figure import Figure

from afa_lib.experiments import progress
from afa_lib.runner import saved_panels

_PICTURE = re.compile(r'<img src="data:image/png;base64,([^"]+)"[^>]*>')
# Hides a panel's copy while the panel is alive, and the "model not found" that it leaves when it is not.
_ONE_OR_THE_OTHER = (
    "<style>.jp-OutputArea-child:has(.afa-panel) ~ :is(:has(.afa-copy), :has(+ * .afa-copy)),"
    ".jp-OutputArea-child:has(+ * .afa-copy) > .jp-OutputArea-output:not(:has(*))"
    "{display:none}</style>"
)


class Panel(ipywidgets.VBox):
    """A box of widgets, whose ``view`` (an HTML widget among them) outlives the kernel.

    A saved notebook holds no widget's contents. So ordinary outputs follow the panel, with a copy of what
    the view last showed and of the values of ``controls``, the inputs by name.
    """

    def __init__(
        self, children: Sequence[Any], view: Any, controls: Mapping[str, Any] | None = None, **options: Any
    ) -> None:
        super().__init__(children, **options)
        self.view, self.controls = view, dict(controls or {})
        self.add_class("afa-panel")
        view.add_class("afa-view")

    def add_button(self, text: str, action: Callable[[], Any]) -> ipywidgets.Button:
        """Put a button that calls ``action()`` at the end of the first row, and return it."""
        button = ipywidgets.Button(description=text, layout={"width": "auto"})
        button.on_click(lambda _: action())
        self.children[0].children += (button,)
        return button

    def _ipython_display_(self) -> None:
        # Spelled out, since Colab's ipywidgets 7 has no _repr_mimebundle_.
        panel = {"text/plain": "", saved_panels.WIDGET: self.get_view_spec()}
        if _would_show_both():  # there, the first view is only what a reader without a kernel sees
            display(panel | {"text/html": self.view.value}, raw=True)
            return
        display(panel, raw=True)
        pictures = max(len(_PICTURE.findall(self.view.value)), 1)  # outputs can't be added later
        outputs = [display(bundle, raw=True, display_id=True) for bundle in self._copy(pictures)]

        def update(change: Any) -> None:
            bundles = self._copy(pictures)
            for output, bundle in zip(outputs, bundles, strict=True):
                output.update(bundle, raw=True)
            saved_panels.keep_copy(self.model_id, bundles)

        for widget in (self.view, *self.controls.values()):
            widget.observe(update, names="value")

    def _copy(self, pictures: int) -> list[dict[str, str]]:
        """HTML and pictures in turn. A picture is an output of its own, as viewers may strip it from HTML."""
        settings = ", ".join(map(_setting, self.controls.values()))
        caption = "Interactive when run in JupyterLab." + (settings and f" Shown here with {settings}.")
        page = f'<p class="mathjax_ignore"><i>{html.escape(caption)}</i></p>{self.view.value}'
        pieces = _PICTURE.split(page, maxsplit=pictures)
        bundles = []
        for position, piece in enumerate(pieces + [""] * (2 * pictures + 1 - len(pieces))):
            if position % 2 and piece:
                bundles.append({"image/png": piece, "text/plain": "<Figure>"})
            else:
                text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", piece)).split())
                style = "" if position else _ONE_OR_THE_OTHER
                bundles.append(
                    {"text/html": f'{style}<div class="afa-copy">{piece}</div>', "text/plain": text}
                )
        return bundles


def _would_show_both() -> bool:
    """Colab and VS Code ignore the style that hides a live panel's copy."""
    on_server = "-jvsc-" in os.environ.get("JPY_SESSION_NAME", "")  # VS Code's mark on its sessions
    in_vs_code = on_server or "__vsc_ipynb_file__" in getattr(get_ipython(), "user_ns", {})
    return in_vs_code or "google.colab" in sys.modules


def explore(function: Callable[..., Any], /, **controls: Any) -> Panel:
    """A panel that shows ``function(**values)``, and again whenever a control moves.

    A control is a widget, a list or dict (a dropdown), ``(low, high[, step])`` (a slider) or a bool.
    A shorthand starts at the function's default for it, if any. The first call's error is raised, so that
    a broken notebook fails; later ones are shown as text.
    """
    defaults = _defaults(function)
    inputs = {name: _control(name, control, defaults.get(name)) for name, control in controls.items()}
    status = ipywidgets.HTML(layout={"height": "1.8em"})
    view = ipywidgets.HTML()

    def show_progress(line: str, ended: bool = False) -> None:
        status.value = f"<i>working… {html.escape(line)}</i>"

    def draw() -> None:
        show_progress("")
        previous = progress.listen(show_progress)
        try:
            view.value = render(function(**{name: control.value for name, control in inputs.items()}))
        finally:
            progress.listen(previous)
            status.value = ""

    def redraw(change: Any) -> None:
        try:
            draw()
        except Exception as error:
            view.value = (
                f'<div role="alert" style="color:#B2182B">{render(f"{type(error).__name__}: {error}")}</div>'
            )

    draw()
    for control in inputs.values():
        control.observe(redraw, names="value")
    row = ipywidgets.HBox(list(inputs.values()), layout={"flex_flow": "row wrap"})
    return Panel([row, status, view], view, inputs)


def render(result: Any) -> str:
    """A figure, a frame, text (escaped) or a list of them, as HTML."""
    if result is None:
        return ""
    if isinstance(result, list | tuple):
        return "".join(map(render, result))
    if isinstance(result, Figure):
        picture = io.BytesIO()
        result.savefig(picture, format="png", dpi=90, bbox_inches="tight")
        plt.close(result)
        encoded = base64.b64encode(picture.getvalue()).decode()
        return (
            f'<img src="data:image/png;base64,{encoded}" alt="figure" style="max-width:100%;display:block">'
        )
    if isinstance(result, pd.Series):
        result = result.to_frame()
    if isinstance(result, pd.DataFrame):
        numbered = isinstance(result.index, pd.RangeIndex) and result.index.name is None
        table = result.to_html(index=not numbered, border=0, na_rep="", float_format=_number, max_rows=60)
        # JupyterLab's own classes: the first styles the table, the second keeps `$` from starting a formula.
        classes = "jp-RenderedHTMLCommon mathjax_ignore"
        layout = "overflow-x:auto;line-height:1.4;display:grid;justify-content:start"
        return f'<div class="{classes}" style="{layout}">{table}</div>'
    if hasattr(result, "_repr_html_"):
        return str(result._repr_html_())
    text = html.escape(str(result))
    font = "font-family:monospace;" if "\n " in text or "\n|" in text else ""  # indentation means a drawing
    layout = "white-space:pre-wrap;line-height:1.4;margin:.4em 0"
    return f'<div class="mathjax_ignore" style="{font}{layout}">{text}</div>'


def _setting(control: Any) -> str:
    value = getattr(control, "label", control.value)
    return f"{control.description.rstrip(':')} = {f'{value:g}' if isinstance(value, float) else value}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters
    return {name: p.default for name, p in parameters.items() if p.default is not p.empty}


def _control(name: str, control: Any, default: Any) -> Any:
    if not isinstance(control, ipywidgets.Widget):
        control = _from_shorthand(name, control)
        if default is not None:
            control.value = default
    control.description = control.description or re.sub(r"(?<=\w\w)_", " ", name)  # but b_C is a symbol
    control.style.description_width = "initial"
    control.layout.margin = "2px 18px 2px 2px"
    if control.has_trait("continuous_update"):
        control.continuous_update = False  # a drag would queue a call for every step on the way
    return control


def _from_shorthand(name: str, shorthand: Any) -> Any:
    match shorthand:
        case bool():
            return ipywidgets.Checkbox(shorthand, indent=False, layout={"width": "auto"})
        case tuple((int() | float(), int() | float(), *_)) if len(shorthand) <= 3:
            whole = all(isinstance(number, int) for number in shorthand)
            low, high, step = (*shorthand, 1 if whole else (shorthand[1] - shorthand[0]) / 20)[:3]
            slider = ipywidgets.IntSlider if whole else ipywidgets.FloatSlider
            middle = low + (high - low) / 2 // step * step
            return slider(middle, min=low, max=high, step=step, layout={"width": f"{230 + 7 * len(name)}px"})
        case list() | tuple() | dict() | range():
            return ipywidgets.Dropdown(options=shorthand, layout={"width": "auto"})
    raise TypeError(f"control {name} must be a widget, a list, a dict, (low, high[, step]) or a bool")
