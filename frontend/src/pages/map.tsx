import { useMemo, useState } from "preact/hooks";
import { TimelineChart } from "../charts/timeline";
import { addDays } from "../format";
import { useGet } from "../hooks";
import { type Camera, MapCanvas } from "../map/canvas";
import { useDistrictLayer } from "../map/districts";
import { useForecastLayer } from "../map/forecast";
import { Legend } from "../map/parts";
import { usePastLayer } from "../map/past";
import { type Place, PlacePanel } from "../map/place";
import { type Shape, styled } from "../map/shapes";
import { asText, numbersIn, readState, useMapState, writeState } from "../map/state";
import type { Context, MapSpec } from "../map/view";
import { may, useOverview, useTheme } from "../session";
import type { Position, Timeline } from "../types";
import { Awaited } from "../ui/feedback";
import { Check, type Choice, Segments } from "../ui/forms";
import { Card } from "../ui/layout";

const LAYERS: Choice[] = [
  ["forecast", "Forecast"],
  ["past", "Past incidents"],
  ["districts", "Districts"],
];

const DETAILS = ["streets", "transit", "parks"];

function cameraInAddress(): Camera | undefined {
  const [longitude = 0, latitude = 0, zoom] = numbersIn(readState().camera, 3) ?? [];
  return zoom && Math.abs(latitude) < 85 ? { longitude, latitude, zoom } : undefined;
}

function rememberCamera({ longitude, latitude, zoom }: Camera): void {
  writeState(
    { camera: `${longitude.toFixed(5)},${latitude.toFixed(5)},${zoom.toFixed(2)}` },
    "replace",
  );
}

function Caveats({ spec }: { spec: MapSpec }) {
  const { masking, districts, area_is_provisional } = useOverview();
  const addOne = may("manage_data") && <a href="/data/layers">Add them</a>;
  return (
    <>
      {districts && <p class="notice small">You see only: {districts.join(", ")}.</p>}
      {masking && (
        <details class="notice small" open={!may("masked_records")}>
          <summary>What is masked for your role</summary>
          {masking}
        </details>
      )}
      {area_is_provisional ? (
        <p class="notice small">
          The study area is provisional: it is drawn around the incidents until there is a boundary.{" "}
          {addOne && <a href="/data/layers">Add a boundary and streets</a>}
        </p>
      ) : (
        addOne &&
        !spec.kinds.includes("streets") && (
          <p class="notice small">
            With a streets layer, places get names. <a href="/data/layers">Add layers</a>
          </p>
        )
      )}
    </>
  );
}

function Workspace({ spec, bounds }: { spec: MapSpec; bounds: NonNullable<MapSpec["bounds"]> }) {
  const [state, change] = useMapState();
  const [goTo, setGoTo] = useState<Camera | { zoom?: undefined } | undefined>(cameraInAddress);
  const seesCells = may("masked_records");
  const layer = seesCells
    ? (LAYERS.find(([name]) => name === state.layer)?.[0] ?? "forecast")
    : "districts";

  function visit(position: Position) {
    change({ at: asText(position) });
    setGoTo({
      longitude: position[0],
      latitude: position[1],
      zoom: Math.max(14.5, cameraInAddress()?.zoom ?? 0),
    });
  }
  const context: Context = { state, change, spec, visit };
  const forecasting = useForecastLayer(context, layer === "forecast");
  const past = usePastLayer(context, layer === "past");
  const districts = useDistrictLayer(context, layer === "districts");
  const view = { past, districts }[layer] ?? forecasting;

  const { forecast } = forecasting;
  const offence = forecast ? forecast.offence : state.offence;
  const span: [string, string] = forecast
    ? [addDays(forecast.origin, -365), addDays(forecast.origin, -1)]
    : past.span;
  const at = layer === "districts" ? undefined : (numbersIn(state.at, 2) as Position | undefined);
  const place = useGet<Place>(at && (forecast || layer === "past") ? "/place" : null, {
    longitude: at?.[0],
    latitude: at?.[1],
    forecast: forecast?.id,
    offence,
    first_day: span[0],
    last_day: span[1],
  });
  const selected = useMemo(
    () =>
      place.data && {
        selection: [
          { type: "Feature", geometry: { type: "Polygon", coordinates: [place.data.ring] } },
        ],
      },
    [place.data],
  );
  const [marked, setMarked] = useState<Shape[]>([]);
  const marks = useMemo(() => styled(marked, spec), [marked, spec]);
  const overTime = useGet<Timeline>(layer === "districts" ? null : "/counts/timeline", { offence });
  const timeline = layer === "districts" ? districts.timeline : overTime.data;
  const where = layer === "districts" && state.district ? ` in ${state.district}` : "";

  return (
    <div class="workspace">
      <section class="filters stack" aria-label="Filters and results">
        {seesCells && (
          <Segments
            label="Layer"
            choices={LAYERS}
            value={layer}
            onValue={(name) => {
              change({ layer: name, offence: offence ?? "" });
              if (name === "districts") setGoTo({});
            }}
          />
        )}
        <Caveats spec={spec} />
        {view.controls}
      </section>
      <MapCanvas
        spec={spec}
        bounds={bounds}
        goTo={goTo}
        data={{ ...view.data, ...selected, marks: at && marks }}
        hidden={[state.places ? "" : "places", ...(layer === "districts" ? DETAILS : [])]}
        onMoved={rememberCamera}
        onPick={(position, { object }) =>
          change(
            layer === "districts"
              ? { district: object?.properties?.colour ? object.properties.name : "" }
              : { at: asText(object?.centre ?? position) },
          )
        }
      >
        {view.scale && (
          <Legend scale={view.scale}>
            <div class="row apart">
              {forecast && (
                <span class="check">
                  <i class="box" /> Hotspot box
                </span>
              )}
              {spec.kinds.includes("places") && (
                <Check
                  label="Show places"
                  checked={!!state.places}
                  onValue={(on) => change({ places: on ? "1" : "" })}
                />
              )}
            </div>
          </Legend>
        )}
        {view.message && <div class="float message">{view.message}</div>}
      </MapCanvas>
      {at && (place.data || place.error || place.loading) && (
        <PlacePanel
          place={place}
          at={at}
          span={span}
          forecast={forecast}
          state={state}
          change={change}
          onMarks={setMarked}
          onClose={() => change({ at: "" })}
        />
      )}
      <section class="timeline" aria-label="Timeline">
        {timeline && (
          <TimelineChart
            title={`${offence ?? "All offences"}${where} per ${timeline.unit}`}
            hint={`Drag to map a period. Hollow bars are incomplete.${may("small_counts") ? "" : " Pale: up to this many are hidden."}${forecast ? " Line: forecast starts." : ""}`}
            timeline={timeline}
            chosen={
              { past: past.span, districts: districts.span }[layer] ?? [
                timeline.buckets[0]?.first_day ?? "",
                span[1],
              ]
            }
            origin={forecast?.origin}
            onBrush={(from, to) =>
              change({
                from,
                to,
                offence: offence ?? "",
                layer: layer === "forecast" ? "past" : layer,
              })
            }
          />
        )}
      </section>
    </div>
  );
}

export default function MapPage() {
  const { last_day } = useOverview();
  const spec = useGet<MapSpec>("/map/spec", { theme: useTheme() });
  if (last_day && spec.data?.bounds)
    return <Workspace spec={spec.data} bounds={spec.data.bounds} />;
  return (
    <div class="sheet">
      <Awaited of={spec}>
        {() => (
          <Card
            title="There is nothing to map yet"
            about="The map appears once incidents with coordinates have been imported."
          >
            <p>
              {may("manage_data") ? (
                <a class="button primary" href="/data">
                  Import an export
                </a>
              ) : (
                "Ask an admin to import an export."
              )}
            </p>
          </Card>
        )}
      </Awaited>
    </div>
  );
}
