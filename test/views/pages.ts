import { until } from "../support/command.js";

const enc = encodeURIComponent;

/** A page with its panels by title, and the fields of each by label. */
function read(body) {
  const shown = (panel) =>
    panel.kind === "fields" ? Object.fromEntries(panel.fields.map(({ label, value }) => [label, value])) : panel;
  const panels = Object.fromEntries(body.panels.map((panel) => [panel.title, shown(panel)]));
  return {
    ...body,
    panels,
    titles: body.panels.map(({ title }) => title),
    files: body.outputs.map(({ name }) => name),
  };
}

/** What someone at the console does, through a client of the API. */
export function pages(client) {
  const get = async (path, lang = "en") => (await client.get(path, { "accept-language": lang })).body;
  const open = async (run) => (await get(`/api/runs/${enc(run)}`)).requests?.[0];
  return {
    async run(id, status, lang = "en") {
      await client.when(id, status);
      return read(await get(`/api/runs/${enc(id)}`, lang));
    },
    async request(run, lang = "en") {
      await until(() => open(run));
      return read(await get(`/api/requests/${enc((await open(run)).id)}`, lang));
    },
    decide: ({ id }, action, body = {}) => client.post(`/api/requests/${enc(id)}/${action}`, body),
    upload: async (loop, name, bytes) => (await client.post(`/api/loops/${loop}/files?name=${enc(name)}`, bytes)).body,
    download: (run, name) => client.get(`/api/runs/${enc(run)}/outputs/${enc(name)}`),
  };
}

/** A redline's paragraphs as text, with `[-deleted-]` and `{+inserted+}`. */
export const marked = ({ paragraphs }) =>
  paragraphs.map((stretches) =>
    stretches
      .map(({ text, change }) => (change === "deleted" ? `[-${text}-]` : change ? `{+${text}+}` : text))
      .join(""),
  );
