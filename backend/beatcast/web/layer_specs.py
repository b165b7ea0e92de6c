"""How the map's layers look, as pydeck specs. The browser supplies the data of the top ones."""

import json
from typing import Any, Literal

import pydeck
from pydeck.types import String

from beatcast.domain import LayerKind as Kind

Theme = Literal["light", "dark"]

INKS = {
    "light": {
        "land": "#fbfaf7",
        "parks": "#e1ebda",
        "water": "#c5dbe8",
        "streets": "#4a3f2a26",
        "major_roads": "#4a3f2a2e",
        "transit": "#b4aec6",
        "districts": "#7d8799",
        "places": "#5b6678",
        "text": "#3d4554",
        "box": "#101b33",
        "selected": "#1462d6",
    },
    "dark": {
        "land": "#1a202b",
        "parks": "#1b2b27",
        "water": "#16304a",
        "streets": "#c8d6f022",
        "major_roads": "#c8d6f02c",
        "transit": "#524b70",
        "districts": "#7d8aa3",
        "places": "#9aa6ba",
        "text": "#cfd6e2",
        "box": "#ffffff",
        "selected": "#5cc8ff",
    },
}
# Each ordered scale changes steadily in lightness, so it reads the same without colour vision.
# The categories are after Okabe and Ito. Emerging classes are in the order of their rules.
SCALES = {
    "light": {
        "risk": ["#fdeab0", "#fcc777", "#f79646", "#e35d35", "#b42a42", "#6e1247"],
        "errors": ["#2166ac", "#92c5de", "#f4a582", "#b2182b"],
        "counts": ["#e4e4f6", "#c3c6ec", "#9aa3de", "#757bcb", "#5852ad", "#3b2780"],
        "categories": ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5b6678"],
        "emerging": [
            *(
                "#861338",
                "#f2b8b5",
                "#dd5145",
                "#8f8578",
                "#e6199b",
                "#f59a23",
                "#a98ad6",
                "#f7e08a",
            ),
            *(
                "#0b2a66",
                "#a9c8e8",
                "#2b6cc4",
                "#7c8b99",
                "#00b3c7",
                "#1f9a8a",
                "#6a5fc0",
                "#bfe3dc",
            ),
        ],
    },
    "dark": {
        "risk": ["#45264f", "#772d5e", "#b23c58", "#e3633d", "#f9a03a", "#fde68a"],
        "errors": ["#67b7ff", "#2f6496", "#a8553c", "#ff8f6b"],
        "counts": ["#233a5e", "#28558c", "#2f7bb5", "#46a6cf", "#82d1dc", "#d3f4e8"],
        "categories": ["#56b4e9", "#ff8a3d", "#2fcf9f", "#e79ac6", "#f0e442", "#8f8cff", "#9aa6ba"],
        "emerging": [
            *(
                "#fff1c2",
                "#9c5a5e",
                "#f0483e",
                "#a39a8d",
                "#ff5cc8",
                "#ff9a2e",
                "#b79bf0",
                "#8a7428",
            ),
            *(
                "#d6ecff",
                "#46658a",
                "#4d94ff",
                "#8493a3",
                "#2ee6f5",
                "#2fbfa8",
                "#8479e8",
                "#2f6660",
            ),
        ],
    },
}
# From the bottom up. For lines: the width in metres, then its limits in pixels.
FILLS = (Kind.PARKS, Kind.WATER)
LINES = {
    Kind.STREETS: (9, 0.5, 9),
    Kind.MAJOR_ROADS: (16, 1, 13),
    Kind.TRANSIT: (4, 0.6, 1.6),
}


def map_spec(theme: Theme, kinds: list[Kind], *, over_tiles: bool) -> dict[str, Any]:
    ink = {name: _rgb(colour) for name, colour in INKS[theme].items()}

    def base(name: str, kind: Kind, **style: Any) -> list[pydeck.Layer]:
        url = f"/api/v1/map/layers/{kind}"
        return [pydeck.Layer("GeoJsonLayer", url, id=name, **style)] if kind in kinds else []

    def outline(colour: str, pixels: float) -> dict[str, Any]:
        units = String("pixels")
        return {"get_line_color": ink[colour], "get_line_width": pixels, "line_width_units": units}

    def shapes(name: str) -> pydeck.Layer:
        return pydeck.Layer(
            "GeoJsonLayer",
            [],
            id=name,
            pickable=True,
            get_fill_color="properties.fill",
            get_line_color="properties.stroke",
            get_line_width="properties.width",
            get_point_radius="properties.radius",
            line_width_units=String("pixels"),
            point_radius_units=String("pixels"),
            line_cap_rounded=True,
            line_joint_rounded=True,
        )

    layers = []
    if not over_tiles:
        layers += base("land", Kind.BOUNDARY, stroked=False, get_fill_color=ink["land"])
    for kind in FILLS:
        layers += base(kind, kind, get_fill_color=ink[kind], stroked=False)
    shaded = {"pickable": True, "opacity": 0.6 if theme == "light" else 0.4}
    layers += [
        pydeck.Layer(
            "SolidPolygonLayer",
            [],
            id="cells",
            get_polygon="ring",
            get_fill_color="colour",
            **shaded,
        ),
        pydeck.Layer(
            "GeoJsonLayer",
            [],
            id="areas",
            stroked=False,
            get_fill_color="properties.colour",
            **shaded,
        ),
    ]
    # Streets are translucent and lie over the shading, so that a cell can be placed.
    for kind, (metres, least, most) in LINES.items():
        widths = {"line_width_min_pixels": least, "line_width_max_pixels": most}
        layers += base(kind, kind, get_line_color=ink[kind], get_line_width=metres, **widths)
    layers += [
        *base("districts", Kind.DISTRICTS, filled=False, opacity=0.5, **outline("districts", 1)),
        *base("boundary", Kind.BOUNDARY, filled=False, **outline("districts", 1.4)),
        *base(
            "places",
            Kind.PLACES,
            stroked=False,
            get_fill_color=ink["places"],
            pickable=True,
            get_point_radius=2.5,
            point_radius_units=String("pixels"),
        ),
        pydeck.Layer(
            "PolygonLayer",
            [],
            id="boxes",
            get_polygon="ring",
            get_fill_color=[0, 0, 0, 0],
            pickable=True,
            **outline("box", 1.4),
        ),
        pydeck.Layer("GeoJsonLayer", [], id="selection", filled=False, **outline("selected", 3)),
        pydeck.Layer(
            "ScatterplotLayer",
            [],
            id="misses",
            get_position="position",
            stroked=True,
            filled=False,
            get_radius=3,
            radius_units=String("pixels"),
            **outline("text", 1),
        ),
        pydeck.Layer(
            "ScatterplotLayer",
            [],
            id="points",
            get_position="position",
            stroked=True,
            get_fill_color=ink["selected"],
            get_radius=4,
            radius_units=String("pixels"),
            **outline("land", 1),
        ),
        *map(shapes, ("shapes", "marks")),
        pydeck.Layer(
            "GeoJsonLayer",
            [],
            id="drawn",
            filled=False,
            get_point_radius=3,
            point_radius_units=String("pixels"),
            **outline("selected", 2),
        ),
        _text(
            "labels",
            get_color=ink["text"],
            get_angle="angle",
            outline_width=5,
            outline_color=[*ink["land"], 230],
            font_weight=500,
        ),
        _text(
            "ranks",
            get_color=ink["land"],
            background=True,
            get_background_color=ink["box"],
            background_padding=[4, 2],
            background_border_radius=4,
            font_weight=700,
        ),
    ]
    return {
        "layers": [json.loads(layer.to_json()) for layer in layers],
        "scales": {
            name: [_rgb(colour) for colour in scale] for name, scale in SCALES[theme].items()
        },
    }


def _text(name: str, **style: Any) -> pydeck.Layer:
    return pydeck.Layer(
        "TextLayer",
        [],
        id=name,
        get_position="position",
        get_text="text",
        get_size="size",
        character_set=String("auto"),
        font_family=String("Inter Variable"),
        font_settings={"sdf": True, "fontSize": 48, "buffer": 8, "radius": 16, "smoothing": 0.2},
        **style,
    )


def _rgb(colour: str) -> list[int]:
    return list(bytes.fromhex(colour[1:]))
