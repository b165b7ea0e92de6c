import { useState } from "preact/hooks";
import { counted, percent, sum, when, whole } from "../../format";
import type { Loaded } from "../../hooks";
import { may } from "../../session";
import type { Position } from "../../types";
import { Confirmed } from "../../ui/dialog";
import { Notes } from "../../ui/feedback";
import { Card, Figure } from "../../ui/layout";
import { WithChoice, WithShift } from "./choice";
import { MarkDialog, MarkList } from "./marks";
import { PlaceList, PlanMap } from "./places";
import { CarsForm, IssueButton, usePlanning } from "./planning";
import { CarTimeline } from "./timeline";
import type { Plan, ShownShift } from "./types";
import { clock, hoursOf, shiftName } from "./words";

function stateOf({ draft, issued }: ShownShift): string {
  const plan = draft ?? issued;
  if (!plan) return "";
  const who = `${plan.changed_by}, ${when(plan.changed_at)}`;
  if (!draft) return `Issued by ${who}. It is frozen: any change starts a new draft beside it.`;
  const next = issued
    ? "The issued plan stays in force until you issue this one."
    : "Issue it when it looks right.";
  return `Last changed by ${who}. ${next}`;
}

function Summary({ plan }: { plan: Plan }) {
  const total = (part: "minutes" | "travel_minutes") =>
    whole(sum(plan.visits.map((it) => it[part])));
  return (
    <div class="figures">
      <Figure value={counted(plan.visits.length, "visit")}>
        to {counted(plan.places.length, "place")}
        {plan.first_minute !== plan.starts && `, from ${clock(plan.first_minute)}`}
      </Figure>
      <Figure value={`${total("minutes")} min`}>
        at the places, and {total("travel_minutes")} driving
      </Figure>
      {plan.share_of_harm !== null && (
        <Figure value={percent(plan.share_of_harm)}>
          of the expected harm, in {percent(plan.share_of_area)} of the area
        </Figure>
      )}
    </div>
  );
}

function Planner({ shift, loaded }: { shift: ShownShift; loaded: Loaded<ShownShift> }) {
  const planning = usePlanning(shift, loaded);
  const [asked, setAsked] = useState<{ at: Position; kind?: "pin" | "veto" }>();
  const { draft } = shift;
  const plan = draft ?? shift.issued;
  const mayEdit = may("edit_plans");
  const open = (at: Position, kind?: "pin" | "veto") => planning.busy || setAsked({ at, kind });
  return (
    <>
      {planning.status}
      <Card
        title={`${shift.district ?? "Whole area"}: ${shiftName(shift.shift)}`}
        about={hoursOf(shift)}
        action={
          plan && (
            <span class={draft ? "badge warning" : "badge good"}>{draft ? "Draft" : "Issued"}</span>
          )
        }
      >
        {mayEdit ? (
          <CarsForm
            key={[plan?.cars, plan?.minutes, plan?.controls].join()}
            shift={shift}
            planning={planning}
          >
            {(isEdited) => (
              <>
                {draft && !isEdited && <IssueButton plan={draft} planning={planning} />}
                {plan && !isEdited && (
                  <a
                    class={draft ? "button" : "button primary"}
                    href={`/patrol/briefing${location.search}`}
                  >
                    Open the briefing
                  </a>
                )}
                {draft && (
                  <Confirmed
                    label="Discard"
                    question="Discard this draft?"
                    consequence="Its visits and pins are lost. A plan that was issued stays in force."
                    act={() => planning.act("discard", draft)}
                  />
                )}
              </>
            )}
          </CarsForm>
        ) : (
          !plan && <p>This shift has no plan yet. A supervisor makes it.</p>
        )}
        {plan && (
          <>
            <Notes notes={plan.notes} />
            <Summary plan={plan} />
            <p class="muted small">{stateOf(shift)}</p>
          </>
        )}
      </Card>
      {plan && (
        <>
          <Card
            title="Places"
            about={
              mayEdit &&
              "Click anywhere on the map to add or veto a place. A pinned place stays when you replan."
            }
          >
            <div class="patrol-split">
              <PlanMap plan={plan} onPick={open} />
              <PlaceList plan={plan} planning={planning} onOpen={open} />
            </div>
            <MarkList plan={plan} planning={planning} />
          </Card>
          <CarTimeline plan={plan} onPick={open} />
          <p class="muted small">
            {plan.basis} Places and times vary by chance, so that they cannot be predicted (seed{" "}
            {plan.seed}).
          </p>
          {asked && (
            <MarkDialog
              {...asked}
              plan={plan}
              planning={planning}
              onClose={() => setAsked(undefined)}
            />
          )}
        </>
      )}
    </>
  );
}

export default function Page() {
  return (
    <WithChoice>
      {(chosen) => (
        <WithShift chosen={chosen}>
          {(shift, loaded) => <Planner shift={shift} loaded={loaded} />}
        </WithShift>
      )}
    </WithChoice>
  );
}
