// What the editor asks for an endpoint, a destination and a receiver, and the requests that it then makes.
import {Problem, pathOf, request} from "./api.js";
import {apply, replacing} from "./merge.js";

/** @typedef {import("./editor.js").Field} Field */
/** @typedef {import("./editor.js").Form} Form */

const PROVIDERS = ["auto", "efa", "efa-direct", "tcp", "sockets", "verbs"].map(name => [name, name]);
const FORMATS = ["cdi", "nut", "records", "wav", "v210", "yuv422p10le", "uyvy422", "yuv422p", "gbrp10le", "rgb24", "s16le", "s24le",
  "s32le", "f32le", "json"].map(name => [name, name]);
const BARS = {
  1: {video: {width: 1920, height: 1080, sampling: "YCbCr-4:2:2", depth: 10, rate: "30"}},
  2: {audio: {order: "ST"}},
};

/** @returns {Field} for a setting of the same name. Left empty, the setting has its default. */
const setting = (name, label, spec, rest) =>
  ({name, label, value: String(spec?.[name] ?? ""), patch: value => ({[name]: value || null}), ...rest});

const remote = (spec, rest) =>
  setting("remote", "Receiver's address", spec, {placeholder: "127.0.0.1:2000", hint: "Its host and UDP control port.", ...rest});

function sourcePatch(choice, spec) {
  const source = fields => ({source: replacing(spec?.source, fields)});
  const hasStreams = Object.keys(spec?.streams ?? {}).length > 0;
  if (choice === "none") return {source: null};
  if (choice === "counter") return source({pattern: "counter", ...(!hasStreams && {payloadSize: "1MiB", rate: "30"})});
  if (choice === "bars") return {...source({pattern: "bars"}), ...(!hasStreams && {streams: BARS})};
  // A relay's streams are those of its receiver.
  return {...source({receiver: choice.slice("relay:".length)}), streams: null};
}

/** @returns {Field} */
function source(spec, receivers) {
  const options = [
    ...(spec?.source ? [["keep", "As it is"]] : []),
    ["none", "None: payloads come over HTTP"],
    ["bars", "Colour bars and tone"],
    ["counter", "Test pattern: a counter"],
    ...receivers.map(name => [`relay:${name}`, `Relay the receiver ${name}`]),
  ];
  return {name: "source", label: "Source", value: options[0][0], options, patch: choice => sourcePatch(choice, spec)};
}

/** The requests for what has a path of its own. */
function resource(kind) {
  const load = async name => (await request("GET", pathOf(kind, name))).spec;
  return {
    load,
    create: (name, spec) => request("PUT", pathOf(kind, name), {body: spec, headers: {"If-None-Match": "*"}}),
    change: (name, patch) => request("PATCH", pathOf(kind, name), {body: patch}),
    replace: async (name, patch) => request("PUT", pathOf(kind, name), {body: apply(await load(name), patch)}),
  };
}

/** @returns {Form} */
export const endpointForm = store => ({
  ...resource("endpoints"),
  titles: {create: "New endpoint", edit: name => `Edit endpoint ${name}`},
  example: '{"deadline": "16ms"}',
  fields: spec => [
    // With destinations, each has its own.
    ...(spec && !spec.remote ? [] : [remote(spec)]),
    source(spec, [...store.shown.receivers.keys()]),
    setting("provider", "Provider", spec, {options: PROVIDERS}),
    setting("live", "When the queue is full", spec, {
      options: [["false", "Make the producer wait"], ["true", "Drop payloads (live)"]],
      patch: value => ({live: value === "true"}),
    }),
    setting("require", "A payload must reach", spec, {options: [["all", "All destinations"], ["any", "Any destination"]]}),
  ],
});

/** @type {Form} */
export const receiverForm = {
  ...resource("receivers"),
  titles: {create: "New receiver", edit: name => `Edit receiver ${name}`},
  example: '{"peerTimeout": "5s"}',
  fields: spec => [
    setting("listen", "Listen on", spec, {required: true, placeholder: "0.0.0.0:2000", hint: "A host and a UDP control port."}),
    setting("provider", "Provider", spec, {options: PROVIDERS}),
    setting("file", "File", spec, {hint: "A path under fileRoots to append to. Without one, nothing is recorded."}),
    setting("format", "The file's format", spec, {options: FORMATS}),
  ],
};

/** @returns {Form} for the destinations of that endpoint */
export function destinationForm(endpoint) {
  const endpoints = resource("endpoints");
  const change = (name, patch) => endpoints.change(endpoint, {destinations: {[name]: patch}});

  async function find(name) {
    const spec = await endpoints.load(endpoint);
    return new Map(Object.entries(spec.remote ? {default: {remote: spec.remote}} : spec.destinations)).get(name);
  }

  return {
    titles: {create: `New destination of ${endpoint}`, edit: name => `Edit destination ${name} of ${endpoint}`},
    example: '{"peerTimeout": "1s"}',
    fields: spec => [
      remote(spec, {required: true}),
      setting("provider", "Provider", spec, {options: [["", "The endpoint's"], ...PROVIDERS]}),
      setting("device", "Device", spec, {hint: "An adapter, or any for the least used. The endpoint's, if empty."}),
    ],
    async load(name) {
      const spec = await find(name);
      if (!spec) throw new Problem(`${endpoint} has no destination named ${name} any more.`);
      return spec;
    },
    async create(name, spec) {
      // A patch cannot be told to refuse a name that exists.
      if (await find(name)) throw new Problem("", "exists");
      await change(name, spec);
    },
    change,
  };
}
