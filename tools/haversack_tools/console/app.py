"""Every address that the console answers."""

import mimetypes
from collections.abc import Iterable
from pathlib import Path

from starlette.applications import Starlette
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from haversack_tools.console import content, history, live, odds, owners, playground, rolls
from haversack_tools.console.access import Door
from haversack_tools.console.endpoints import endpoint
from haversack_tools.console.same_origin import SameOrigin

STATIC = Path(__file__).with_name("static")


def build_app(door: Door, host_names: Iterable[str]) -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which no browser will run.
    app = Starlette(
        routes=[
            Route("/api/visitor", endpoint(content.role)),
            Route("/api/content", endpoint(content.published)),
            Route("/api/origins", endpoint(content.origins)),
            Route("/api/owners", endpoint(owners.search)),
            Route("/api/owners", endpoint(owners.create), methods=["POST"]),
            Route("/api/playground", endpoint(playground.set_up), methods=["POST"]),
            Route("/api/odds", endpoint(odds.of_one_draw)),
            Route("/api/rolls", endpoint(rolls.log)),
            Route("/api/replay", endpoint(rolls.replay)),
            Route("/api/history", endpoint(history.entries)),
            Route("/api/trail", endpoint(history.trail)),
            Route("/api/restore", endpoint(history.restore), methods=["POST"]),
            WebSocketRoute("/api/live", live.connect),
            Mount("/", StaticFiles(directory=STATIC, html=True)),
        ]
    )
    app.state.door = door
    return SameOrigin(app, host_names)
