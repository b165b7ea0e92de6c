/** Names a series and saves it. */

import { send } from "../../api";
import { counted, when } from "../../format";
import { Dialog } from "../../ui/dialog";
import { Form, Input } from "../../ui/forms";
import type { Listed } from "./parts";
import type { SeriesDetail, SeriesView } from "./series-parts";

export interface Props {
  view: SeriesView;
  series?: SeriesDetail;
  onSaved: () => void;
}

export function SaveDialog(
  props: Props & { members: Listed[]; dropped: string[]; onClose: () => void },
) {
  const { view, series, members, dropped, onClose, onSaved } = props;
  const [first] = members;
  async function save({ name, notes }: Record<string, string>) {
    const body = { name, notes, keys: members.map((it) => it.key), dropped };
    const { id } = await (series
      ? send<SeriesDetail>("PUT", `/series/${series.id}`, { ...body, revision: series.revision })
      : send<SeriesDetail>("POST", "/series", body));
    onClose();
    view[1]({ series: String(id), case: body.keys.join(), dropped: dropped.join() }, "replace");
    onSaved();
  }
  const proposed = [first?.offence, first?.district, when(first?.occurred.slice(0, 7) ?? "")];
  return (
    <Dialog title={`Save ${counted(members.length, "case")} as a series`} onClose={onClose}>
      <Form submit="Save" onSubmit={save}>
        <Input
          label="Name"
          name="name"
          required
          maxLength={100}
          defaultValue={series?.name ?? proposed.filter(Boolean).join(", ").slice(0, 100)}
        />
        <label class="field">
          <span>Notes for the bulletin</span>
          <textarea name="notes" rows={5} maxLength={1500} defaultValue={series?.notes} />
        </label>
        <p class="muted small">
          Notes are stored encrypted. They are erased if a case of the series is sealed.
        </p>
      </Form>
    </Dialog>
  );
}
