"""The entry point of a browser session, for `lmp serve` and `panel serve app`."""

from typing import Any

import panel as pn
from bokeh.events import ClientReconnected, ConnectionLost
from bokeh.models import CustomJS
from panel.io.resources import LOCAL_DIST

from ..components import restaurant  # noqa: F401 (a page gets only the JS components defined before it is sent)
from ..runtime.warm_up import schedule_warm_up
from ..widgets.resources import read_assets
from .shell import Shell

TITLE = "Local-mass priors"


def create_app() -> pn.Template:
    """Return the page of a new session, with the settings from its query string."""
    document: Any = pn.state.curdoc
    # A session that is created by its websocket (after a slow load, or in another process than the one that
    # sent the page) would otherwise load Panel's style sheets from a CDN.
    document.template_variables["dist_url"] = LOCAL_DIST
    shell = Shell({key: values[-1].decode(errors="replace") for key, values in pn.state.session_args.items()})
    pn.config.reconnect = True
    connection_callback = CustomJS(code=read_assets("connection.js"))
    for event in (ConnectionLost, ClientReconnected):
        document.js_on_event(event, connection_callback)
    pn.state.on_session_destroyed(shell.close_session)
    pn.state.onload(schedule_warm_up)
    return shell.build_template()
