import { useAnalysis } from "../../analysis";
import { useGet } from "../../hooks";
import { Awaited } from "../../ui/feedback";
import { BulletinPage } from "./bulletin";
import { WithData } from "./parts";
import { type SeriesDetail, useSeriesView } from "./series-parts";
import { Start, type TrackRecord } from "./series-start";
import { Workbench } from "./series-work";

function Finder() {
  const view = useSeriesView();
  const [state, change] = view;
  const id = state.series && encodeURIComponent(state.series);
  const saved = useGet<SeriesDetail>(id ? `/series/${id}` : null);
  const record = useAnalysis<TrackRecord>("/patterns/weights", undefined);
  if (!(id || state.case)) return <Start view={view} record={record} />;
  if (id && state.bulletin) return <BulletinPage id={id} view={view} />;
  const work = (series?: SeriesDetail) => (
    <Workbench
      view={view}
      series={series}
      onSaved={() => {
        saved.reload();
        record.reload();
      }}
    />
  );
  const current = String(saved.data?.id) === id ? saved : { ...saved, data: undefined };
  return (
    <>
      <button
        type="button"
        class="link"
        onClick={() => change({ case: "", dropped: "", series: "" })}
      >
        ‹ All series
      </button>
      {id ? <Awaited of={current}>{work}</Awaited> : work()}
    </>
  );
}

export default function Series() {
  return (
    <WithData>
      <Finder />
    </WithData>
  );
}
