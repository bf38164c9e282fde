openapi: 3.1.0
info:
  title: efatx
  version: "1"
  description: |
    Streams payloads over AWS's Elastic Fabric Adapter in the CDI protocol, and reads link counters.

    - Every accepted payload ends in exactly one outcome, in the order accepted; only a dropped one fails at once.
    - A refusal is `application/problem+json`, with a stable `code` and a `detail` that names cause and remedy.
      An unknown field or query parameter is refused by name.
    - `Content-Type` never changes a result. A JSON body has at most 256 KiB and 32 levels, and its numbers may be quoted.
    - Clients must tolerate new fields, codes, causes and event types.
    - With `http.tokenFile` set, all but the probes and static pages need the token, or answer 401. Without it, a
      foreign `Host` or `Origin` header gets 403.
servers:
  - {url: ., description: "Where this description is served, below any prefix of a proxy"}
security:
  - {}
  - token: []
tags:
  - {name: endpoints, description: "Each transmits to its destinations, and reconnects by itself"}
  - {name: sending, description: The ways in for payloads}
  - {name: receivers, description: "Each listens on a UDP control port, and writes or discards payloads"}
  - {name: regions, description: Shared memory to send from}
  - {name: links, description: "Counters, snapshots and diffs"}
  - {name: operation, description: "Events, metrics and probes"}
  - {name: nodes, description: "Other nodes' readings. Anything else under a node gets 403, since nothing that changes a stream crosses the cluster"}
  - {name: pages, description: Static files for a browser}

paths:
  /v1/endpoints:
    get:
      tags: [endpoints]
      operationId: listEndpoints
      summary: List the endpoints
      responses:
        "200": {$ref: "#/components/responses/Endpoints"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/endpoints/{name}:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      tags: [endpoints]
      operationId: getEndpoint
      summary: Read an endpoint, or wait for a state
      parameters:
        - $ref: "#/components/parameters/waitFor"
        - $ref: "#/components/parameters/waitTimeout"
      responses:
        "200": {$ref: "#/components/responses/Endpoint"}
        "404": {$ref: "#/components/responses/NotFound"}
        "504": {$ref: "#/components/responses/NotInState"}
        default: {$ref: "#/components/responses/Problem"}
    put:
      tags: [endpoints]
      operationId: putEndpoint
      summary: Create or replace an endpoint, and start it
      description: >
        It does not wait for the peer. A replacement fails what is pending.
        The same body again changes nothing, and neither does a refused one.
      parameters:
        - $ref: "#/components/parameters/ifNoneMatch"
      requestBody: {$ref: "#/components/requestBodies/EndpointSpec"}
      responses:
        "412": {$ref: "#/components/responses/Exists"}
        "200": {$ref: "#/components/responses/Endpoint"}
        "201": {$ref: "#/components/responses/Endpoint"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Limit"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      tags: [endpoints]
      operationId: patchEndpoint
      summary: Change it on air
      description: >
        No upload ends and no figure is reset. A field that cannot change in place gets 409 `needs-replace`, and a
        refused patch changes nothing.
      requestBody: {$ref: "#/components/requestBodies/MergePatch"}
      responses:
        "200": {$ref: "#/components/responses/Endpoint"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "429": {$ref: "#/components/responses/Limit"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      tags: [endpoints]
      operationId: deleteEndpoint
      summary: Close an endpoint, failing what is pending
      responses:
        "204": {description: Closed}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/endpoints/{name}/start:
    parameters:
      - $ref: "#/components/parameters/name"
    post:
      tags: [endpoints]
      operationId: startEndpoint
      summary: Start a stopped endpoint
      responses:
        "200": {$ref: "#/components/responses/Endpoint"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/endpoints/{name}/stop:
    parameters:
      - $ref: "#/components/parameters/name"
    post:
      tags: [endpoints]
      operationId: stopEndpoint
      summary: Fail what is pending, and stay stopped
      responses:
        "200": {$ref: "#/components/responses/Endpoint"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/endpoints/{name}/reset:
    parameters:
      - $ref: "#/components/parameters/name"
    post:
      tags: [endpoints]
      operationId: resetEndpoint
      summary: Fail what is pending, and reconnect
      responses:
        "200": {$ref: "#/components/responses/Endpoint"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/endpoints/{name}/flush:
    parameters:
      - $ref: "#/components/parameters/name"
    post:
      tags: [endpoints]
      operationId: flushEndpoint
      summary: Send what is held for a batch
      responses:
        "200": {$ref: "#/components/responses/Endpoint"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/endpoints/{name}/payloads:
    parameters:
      - $ref: "#/components/parameters/name"
    post:
      tags: [sending]
      operationId: postPayload
      summary: Send one payload
      description: >
        The body is the payload, or there is none and `region` names it. A full queue slows the caller down, and
        gives 429 after the endpoint's `timeout`.
      parameters:
        - $ref: "#/components/parameters/flush"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/stream"
        - $ref: "#/components/parameters/timestamp"
        - $ref: "#/components/parameters/userData"
        - $ref: "#/components/parameters/region"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/length"
        - $ref: "#/components/parameters/format"
      requestBody: {$ref: "#/components/requestBodies/Bytes"}
      responses:
        "200": {$ref: "#/components/responses/Outcome"}
        "202": {$ref: "#/components/responses/Accepted"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "408": {$ref: "#/components/responses/Idle"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/Limit"}
        "502": {$ref: "#/components/responses/Failed"}
        "504": {$ref: "#/components/responses/Failed"}
        default: {$ref: "#/components/responses/Problem"}
    put:
      tags: [sending]
      operationId: putPayload
      summary: The same, for clients that upload with PUT
      parameters:
        - $ref: "#/components/parameters/flush"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/stream"
        - $ref: "#/components/parameters/timestamp"
        - $ref: "#/components/parameters/userData"
        - $ref: "#/components/parameters/region"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/length"
        - $ref: "#/components/parameters/format"
      requestBody: {$ref: "#/components/requestBodies/Bytes"}
      responses:
        "200": {$ref: "#/components/responses/Outcome"}
        "202": {$ref: "#/components/responses/Accepted"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "408": {$ref: "#/components/responses/Idle"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/Limit"}
        "502": {$ref: "#/components/responses/Failed"}
        "504": {$ref: "#/components/responses/Failed"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/endpoints/{name}/payloads/{id}:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "#/components/parameters/id"
    get:
      tags: [sending]
      operationId: getOutcome
      summary: Read or await a payload's outcome
      parameters:
        - $ref: "#/components/parameters/outcomeTimeout"
      responses:
        "200": {$ref: "#/components/responses/Outcome"}
        "404": {$ref: "#/components/responses/NotFound"}
        "410": {$ref: "#/components/responses/Gone"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/endpoints/{name}/stream:
    parameters:
      - $ref: "#/components/parameters/name"
    post:
      tags: [sending]
      operationId: postStream
      summary: Send a body of any length, cut into payloads
      description: >
        Unless the endpoint is `live`, a failure ends it, and nothing after the failed payload is output.
      parameters:
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/whenBusy"
        - $ref: "#/components/parameters/payloadSize"
        - $ref: "#/components/parameters/rate"
        - $ref: "#/components/parameters/pace"
        - $ref: "#/components/parameters/flush"
        - $ref: "#/components/parameters/stream"
        - $ref: "#/components/parameters/timestamp"
        - $ref: "#/components/parameters/userData"
      requestBody: {$ref: "#/components/requestBodies/Bytes"}
      responses:
        "200": {$ref: "#/components/responses/UploadStats"}
        "404": {$ref: "#/components/responses/NotFound"}
        "408": {$ref: "#/components/responses/Idle"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/Limit"}
        "502": {$ref: "#/components/responses/Failed"}
        "504": {$ref: "#/components/responses/Failed"}
        default: {$ref: "#/components/responses/Problem"}
    put:
      tags: [sending]
      operationId: putStream
      summary: The same, for clients that upload with PUT
      parameters:
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/whenBusy"
        - $ref: "#/components/parameters/payloadSize"
        - $ref: "#/components/parameters/rate"
        - $ref: "#/components/parameters/pace"
        - $ref: "#/components/parameters/flush"
        - $ref: "#/components/parameters/stream"
        - $ref: "#/components/parameters/timestamp"
        - $ref: "#/components/parameters/userData"
      requestBody: {$ref: "#/components/requestBodies/Bytes"}
      responses:
        "200": {$ref: "#/components/responses/UploadStats"}
        "404": {$ref: "#/components/responses/NotFound"}
        "408": {$ref: "#/components/responses/Idle"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/Limit"}
        "502": {$ref: "#/components/responses/Failed"}
        "504": {$ref: "#/components/responses/Failed"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/endpoints/{name}/socket:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      tags: [sending]
      operationId: openSocket
      summary: Send payloads over a WebSocket
      description: >
        Each binary message of up to 32 MiB is a payload, and gets one text message back, in order: an Outcome, or a
        Problem if it was not accepted. The text message `flush` sends what is held.
      parameters:
        - $ref: "#/components/parameters/flush"
        - $ref: "#/components/parameters/stream"
        - $ref: "#/components/parameters/userData"
        - $ref: "#/components/parameters/format"
      responses:
        "101": {description: The WebSocket is open}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/receivers:
    get:
      tags: [receivers]
      operationId: listReceivers
      summary: List the receivers
      responses:
        "200": {$ref: "#/components/responses/Receivers"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/receivers/{name}:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      tags: [receivers]
      operationId: getReceiver
      summary: Read a receiver
      responses:
        "200": {$ref: "#/components/responses/Receiver"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
    put:
      tags: [receivers]
      operationId: putReceiver
      summary: Create or replace a receiver
      description: >
        The same body again changes nothing, and neither does a refused one.
      parameters:
        - $ref: "#/components/parameters/ifNoneMatch"
      requestBody: {$ref: "#/components/requestBodies/ReceiverSpec"}
      responses:
        "412": {$ref: "#/components/responses/Exists"}
        "200": {$ref: "#/components/responses/Receiver"}
        "201": {$ref: "#/components/responses/Receiver"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "409": {$ref: "#/components/responses/Conflict"}
        "429": {$ref: "#/components/responses/Limit"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      tags: [receivers]
      operationId: patchReceiver
      summary: Change it on air
      description: >
        No upload ends and no figure is reset. A field that cannot change in place gets 409 `needs-replace`, and a
        refused patch changes nothing.
      requestBody: {$ref: "#/components/requestBodies/MergePatch"}
      responses:
        "200": {$ref: "#/components/responses/Receiver"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "429": {$ref: "#/components/responses/Limit"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      tags: [receivers]
      operationId: deleteReceiver
      summary: Say goodbye to its transmitters, and close it
      responses:
        "204": {description: Closed}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/receivers/{name}/stream:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      tags: [receivers]
      operationId: watchReceiver
      summary: Read whole payloads as they arrive
      description: >
        A slow reader misses payloads and holds up nobody, unless it is lossless. A reader of bare bytes is ended
        when its stream's format changes.
      parameters:
        - $ref: "#/components/parameters/stream"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/lossless"
      responses:
        "200": {$ref: "#/components/responses/Payloads"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/receivers/{name}/socket:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      tags: [receivers]
      operationId: listenToReceiver
      summary: Read payloads over a WebSocket
      description: For each payload, a text message with its record's line, and then a binary message.
      parameters:
        - $ref: "#/components/parameters/stream"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/lossless"
      responses:
        "101": {description: The WebSocket is open}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/endpoints/{name}/preview:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      tags: [endpoints]
      operationId: previewEndpoint
      summary: Look at a stream's next payload, or without `stream` at the next frame
      parameters:
        - $ref: "#/components/parameters/stream"
      responses:
        "200": {$ref: "#/components/responses/Preview"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/receivers/{name}/preview:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      tags: [receivers]
      operationId: previewReceiver
      summary: Look at a stream's next payload, or without `stream` at the next frame
      parameters:
        - $ref: "#/components/parameters/stream"
      responses:
        "200": {$ref: "#/components/responses/Preview"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/regions:
    get:
      tags: [regions]
      operationId: listRegions
      summary: List the regions
      responses:
        "200": {$ref: "#/components/responses/Regions"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/regions/{name}:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      tags: [regions]
      operationId: getRegion
      summary: Read a region
      responses:
        "200": {$ref: "#/components/responses/Region"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
    put:
      tags: [regions]
      operationId: putRegion
      summary: Map part of a file, to send from without a copy
      parameters:
        - $ref: "#/components/parameters/ifNoneMatch"
      requestBody: {$ref: "#/components/requestBodies/RegionSpec"}
      responses:
        "412": {$ref: "#/components/responses/Exists"}
        "200": {$ref: "#/components/responses/Region"}
        "201": {$ref: "#/components/responses/Region"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Limit"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      tags: [regions]
      operationId: deleteRegion
      summary: Let go of a region once its sends have ended
      responses:
        "204": {description: Deleted}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/links:
    get:
      tags: [links]
      operationId: listLinks
      summary: List RDMA devices and network interfaces
      responses:
        "200": {$ref: "#/components/responses/Links"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/links/{name}/stats:
    parameters:
      - $ref: "#/components/parameters/link"
    get:
      tags: [links]
      operationId: getLinkStats
      summary: Read a link's counters
      parameters:
        - $ref: "#/components/parameters/pattern"
      responses:
        "200": {$ref: "#/components/responses/Snapshot"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/links/{name}/snapshots:
    parameters:
      - $ref: "#/components/parameters/link"
    post:
      tags: [links]
      operationId: takeSnapshot
      summary: Keep a link's counters, to diff against later
      parameters:
        - $ref: "#/components/parameters/pattern"
      responses:
        "201": {$ref: "#/components/responses/Snapshot"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/links/{name}/snapshots/{id}:
    parameters:
      - $ref: "#/components/parameters/link"
      - $ref: "#/components/parameters/id"
    delete:
      tags: [links]
      operationId: freeSnapshot
      summary: Free a snapshot
      responses:
        "204": {description: Freed}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/links/{name}/snapshots/{id}/diff:
    parameters:
      - $ref: "#/components/parameters/link"
      - $ref: "#/components/parameters/id"
    get:
      tags: [links]
      operationId: diffSnapshot
      summary: Read what changed since a snapshot
      parameters:
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/pattern"
      responses:
        "200": {$ref: "#/components/responses/Diff"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/events:
    get:
      tags: [operation]
      operationId: followEvents
      summary: Follow events
      parameters:
        - $ref: "#/components/parameters/types"
        - $ref: "#/components/parameters/eventNode"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/follow"
        - $ref: "#/components/parameters/lastEventId"
      responses:
        "200": {$ref: "#/components/responses/Events"}
        "429": {$ref: "#/components/responses/Limit"}
        default: {$ref: "#/components/responses/Problem"}
  /metrics:
    get:
      tags: [operation]
      operationId: getMetrics
      summary: Read the metrics
      responses:
        "200": {$ref: "#/components/responses/Metrics"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reload:
    post:
      tags: [operation]
      operationId: reload
      summary: Read the configuration, the token and the certificate again
      description: It applies what differs, on air where it can. A faulty file gets 400 and changes nothing.
      responses:
        "200":
          description: Each list has paths such as `endpoints/studio`, or for `needsRestart` settings such as `http.listen`
          content:
            application/json:
              schema:
                type: object
                required: [added, changed, removed, needsRestart]
                properties:
                  added: {type: array, items: {type: string}}
                  changed: {type: array, items: {type: string}}
                  removed: {type: array, items: {type: string}}
                  needsRestart: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /healthz:
    get:
      tags: [operation]
      operationId: getHealth
      summary: Liveness. It is 503 while an event loop has not turned for 10 s
      security: []
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
  /readyz:
    get:
      tags: [operation]
      operationId: getReadiness
      summary: Readiness, from start-up until draining, whatever peers do
      security: []
      responses:
        "200": {$ref: "#/components/responses/Status"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Problem"}
  /openapi.yaml:
    get:
      tags: [operation]
      operationId: getDescription
      summary: Read this description
      responses:
        "200": {$ref: "#/components/responses/Description"}
        default: {$ref: "#/components/responses/Problem"}
  /docs:
    get:
      tags: [pages]
      operationId: getApiPage
      summary: Swagger UI
      security: []
      responses:
        "200": {$ref: "#/components/responses/Page"}
        default: {$ref: "#/components/responses/Problem"}
  /docs/{file}:
    parameters:
      - $ref: "#/components/parameters/file"
    get:
      tags: [pages]
      operationId: getApiPageFile
      summary: One of Swagger UI's files
      security: []
      responses:
        "200": {$ref: "#/components/responses/PageFile"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/nodes:
    get:
      tags: [nodes]
      operationId: listNodes
      summary: List the nodes of the cluster, or this one alone
      parameters:
        - {name: gone, in: query, description: Also list the nodes that have gone, schema: {type: boolean, default: false}}
      responses:
        "200": {$ref: "#/components/responses/Nodes"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/nodes/{node}:
    parameters:
      - $ref: "#/components/parameters/node"
    get:
      tags: [nodes]
      operationId: getNode
      summary: Read a node
      responses:
        "200": {$ref: "#/components/responses/Node"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/nodes/{node}/endpoints:
    parameters:
      - $ref: "#/components/parameters/node"
    get:
      tags: [nodes]
      operationId: listEndpointsOfNode
      summary: List a node's endpoints
      responses:
        "200": {$ref: "#/components/responses/Endpoints"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/nodes/{node}/endpoints/{name}:
    parameters:
      - $ref: "#/components/parameters/node"
      - $ref: "#/components/parameters/name"
    get:
      tags: [nodes]
      operationId: getEndpointOfNode
      summary: Read a node's endpoint
      parameters:
        - $ref: "#/components/parameters/waitFor"
        - $ref: "#/components/parameters/waitTimeout"
      responses:
        "200": {$ref: "#/components/responses/Endpoint"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/NotInState"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/nodes/{node}/endpoints/{name}/payloads/{id}:
    parameters:
      - $ref: "#/components/parameters/node"
      - $ref: "#/components/parameters/name"
      - $ref: "#/components/parameters/id"
    get:
      tags: [nodes]
      operationId: getOutcomeOfNode
      summary: Read or await the outcome of a node's payload
      parameters:
        - $ref: "#/components/parameters/outcomeTimeout"
      responses:
        "200": {$ref: "#/components/responses/Outcome"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "410": {$ref: "#/components/responses/Gone"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/nodes/{node}/receivers:
    parameters:
      - $ref: "#/components/parameters/node"
    get:
      tags: [nodes]
      operationId: listReceiversOfNode
      summary: List a node's receivers
      responses:
        "200": {$ref: "#/components/responses/Receivers"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/nodes/{node}/receivers/{name}:
    parameters:
      - $ref: "#/components/parameters/node"
      - $ref: "#/components/parameters/name"
    get:
      tags: [nodes]
      operationId: getReceiverOfNode
      summary: Read a node's receiver
      responses:
        "200": {$ref: "#/components/responses/Receiver"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/nodes/{node}/regions:
    parameters:
      - $ref: "#/components/parameters/node"
    get:
      tags: [nodes]
      operationId: listRegionsOfNode
      summary: List a node's regions
      responses:
        "200": {$ref: "#/components/responses/Regions"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/nodes/{node}/regions/{name}:
    parameters:
      - $ref: "#/components/parameters/node"
      - $ref: "#/components/parameters/name"
    get:
      tags: [nodes]
      operationId: getRegionOfNode
      summary: Read a node's region
      responses:
        "200": {$ref: "#/components/responses/Region"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/nodes/{node}/links:
    parameters:
      - $ref: "#/components/parameters/node"
    get:
      tags: [nodes]
      operationId: listLinksOfNode
      summary: List RDMA devices and network interfaces
      responses:
        "200": {$ref: "#/components/responses/Links"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/nodes/{node}/links/{name}/stats:
    parameters:
      - $ref: "#/components/parameters/node"
      - $ref: "#/components/parameters/link"
    get:
      tags: [nodes]
      operationId: getLinkStatsOfNode
      summary: Read a link's counters
      parameters:
        - $ref: "#/components/parameters/pattern"
      responses:
        "200": {$ref: "#/components/responses/Snapshot"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/nodes/{node}/links/{name}/snapshots:
    parameters:
      - $ref: "#/components/parameters/node"
      - $ref: "#/components/parameters/link"
    post:
      tags: [nodes]
      operationId: takeSnapshotOfNode
      summary: Keep a link's counters, to diff against later
      parameters:
        - $ref: "#/components/parameters/pattern"
      responses:
        "201": {$ref: "#/components/responses/Snapshot"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/nodes/{node}/links/{name}/snapshots/{id}:
    parameters:
      - $ref: "#/components/parameters/node"
      - $ref: "#/components/parameters/link"
      - $ref: "#/components/parameters/id"
    delete:
      tags: [nodes]
      operationId: freeSnapshotOfNode
      summary: Free a snapshot
      responses:
        "204": {description: Freed}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/nodes/{node}/links/{name}/snapshots/{id}/diff:
    parameters:
      - $ref: "#/components/parameters/node"
      - $ref: "#/components/parameters/link"
      - $ref: "#/components/parameters/id"
    get:
      tags: [nodes]
      operationId: diffSnapshotOfNode
      summary: Read what changed since a snapshot
      parameters:
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/pattern"
      responses:
        "200": {$ref: "#/components/responses/Diff"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/nodes/{node}/events:
    parameters:
      - $ref: "#/components/parameters/node"
    get:
      tags: [nodes]
      operationId: followEventsOfNode
      summary: Follow one node's events
      parameters:
        - $ref: "#/components/parameters/types"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/follow"
        - $ref: "#/components/parameters/lastEventId"
      responses:
        "200": {$ref: "#/components/responses/Events"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Limit"}
        default: {$ref: "#/components/responses/Problem"}
  /:
    get:
      tags: [pages]
      operationId: getDashboard
      summary: The dashboard
      security: []
      responses:
        "200": {$ref: "#/components/responses/Page"}
        default: {$ref: "#/components/responses/Problem"}
  /dashboard/{file}:
    parameters:
      - $ref: "#/components/parameters/file"
    get:
      tags: [pages]
      operationId: getDashboardFile
      summary: One of the dashboard's files
      security: []
      responses:
        "200": {$ref: "#/components/responses/PageFile"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "The content of `http.tokenFile`"}

  parameters:
    name:
      name: name
      in: path
      required: true
      description: The resource's name
      schema: {$ref: "#/components/schemas/Name"}
    node:
      name: node
      in: path
      required: true
      description: The node's name
      schema: {$ref: "#/components/schemas/Name"}
    link:
      name: name
      in: path
      required: true
      description: The link's name
      schema: {type: string}
    id:
      name: id
      in: path
      required: true
      description: The id that an earlier answer gave
      schema: {type: string}
    file:
      name: file
      in: path
      required: true
      description: The file's name
      schema: {type: string}
    waitFor:
      name: waitFor
      in: query
      description: Answers once the endpoint is in this state
      schema: {$ref: "#/components/schemas/State"}
    waitTimeout:
      name: timeout
      in: query
      description: How long `waitFor` waits; 10s by default
      schema: {$ref: "#/components/schemas/Duration"}
    outcomeTimeout:
      name: timeout
      in: query
      description: How long to wait before answering `pending`; not at all by default
      schema: {$ref: "#/components/schemas/Duration"}
    flush:
      name: flush
      in: query
      description: If false, a payload's tail is held until its batch fills, `batch.linger` passes or a flush comes
      schema: {type: boolean, default: true}
    wait:
      name: wait
      in: query
      description: If false, answers 202 as soon as the payload is accepted
      schema: {type: boolean, default: true}
    stream:
      name: stream
      in: query
      description: The stream; an endpoint's only one needs no naming
      schema: {$ref: "#/components/schemas/StreamId"}
    timestamp:
      name: timestamp
      in: query
      description: The first payload's timestamp; from the endpoint's time line by default
      schema: {$ref: "#/components/schemas/Timestamp"}
    userData:
      name: userData
      in: query
      description: Carried with each payload
      schema: {$ref: "#/components/schemas/UserData"}
    region:
      name: region
      in: query
      description: Sends part of this region in place of a body
      schema: {$ref: "#/components/schemas/Name"}
    offset:
      name: offset
      in: query
      description: Where the payload starts in the region; 0 by default
      schema: {$ref: "#/components/schemas/Size"}
    length:
      name: length
      in: query
      description: The payload's length in the region; required with `region`
      schema: {$ref: "#/components/schemas/Size"}
    format:
      name: format
      in: query
      description: How the bytes are laid out
      schema: {$ref: "#/components/schemas/Format"}
    whenBusy:
      name: whenBusy
      in: query
      description: What to do if the stream has a writer. With `wait` it follows without a gap
      schema: {type: string, enum: [refuse, wait, replace], default: refuse}
    lossless:
      name: lossless
      in: query
      description: Slow the transmitters and miss nothing
      schema: {type: boolean, default: false}
    ifNoneMatch:
      name: If-None-Match
      in: header
      description: With `*`, a name that exists gets 412
      schema: {type: string}
    payloadSize:
      name: payloadSize
      in: query
      description: The size to cut to; by default 1MiB raw, one frame of video, or 20 ms of audio
      schema: {$ref: "#/components/schemas/Size"}
    rate:
      name: rate
      in: query
      description: Payloads a second; by default flat out if raw, and video and audio at their own rate
      schema: {$ref: "#/components/schemas/Rate"}
    pace:
      name: pace
      in: query
      description: If false, video and audio go flat out
      schema: {type: boolean, default: true}
    pattern:
      name: pattern
      in: query
      description: Only counters whose names contain this
      schema: {type: string}
    to:
      name: to
      in: query
      description: Another snapshot to diff against; now by default
      schema: {type: string}
    types:
      name: types
      in: query
      description: Some of `links.diff`, `endpoints.state`, `endpoints.stats`, `receivers.stats` and `errors`, with commas
      schema: {type: string}
    eventNode:
      name: node
      in: query
      description: Only this node's events
      schema: {$ref: "#/components/schemas/Name"}
    since:
      name: since
      in: query
      description: First replays the history from this time on
      schema: {$ref: "#/components/schemas/Time"}
    follow:
      name: follow
      in: query
      description: If false, the answer ends after the history
      schema: {type: boolean, default: true}
    lastEventId:
      name: Last-Event-ID
      in: header
      description: First replays the history after this event; wins over `since`
      schema: {type: string}

  requestBodies:
    EndpointSpec:
      required: true
      content:
        application/json:
          schema: {$ref: "#/components/schemas/EndpointSpec"}
          example: {remote: "127.0.0.1:2000"}
    ReceiverSpec:
      required: true
      content:
        application/json:
          schema: {$ref: "#/components/schemas/ReceiverSpec"}
          example: {listen: "127.0.0.1:2000"}
    RegionSpec:
      required: true
      content:
        application/json:
          schema: {$ref: "#/components/schemas/RegionSpec"}
          example: {path: /dev/shm/frames}
    MergePatch:
      required: true
      content:
        application/merge-patch+json:
          schema: {type: object, description: "Part of a spec, as in RFC 7396: null removes a field"}
          example: {peerTimeout: 1s}
    Bytes:
      content:
        application/octet-stream:
          schema: {type: string, format: binary}

  responses:
    Endpoint:
      description: The endpoint
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Endpoint"}
    Endpoints:
      description: All of them, by name
      content:
        application/json:
          schema: {type: array, items: {$ref: "#/components/schemas/Endpoint"}}
    Receiver:
      description: The receiver
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Receiver"}
    Receivers:
      description: All of them, by name
      content:
        application/json:
          schema: {type: array, items: {$ref: "#/components/schemas/Receiver"}}
    Region:
      description: The region
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Region"}
    Regions:
      description: All of them, by name
      content:
        application/json:
          schema: {type: array, items: {$ref: "#/components/schemas/Region"}}
    Node:
      description: The node
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Node"}
    Nodes:
      description: All of them, by name
      content:
        application/json:
          schema: {type: array, items: {$ref: "#/components/schemas/Node"}}
    Outcome:
      description: The payload's outcome
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Outcome"}
    Accepted:
      description: The payload is accepted
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Accepted"}
    UploadStats:
      description: The body has ended, and every payload has its outcome
      content:
        application/json:
          schema: {$ref: "#/components/schemas/UploadStats"}
    Links:
      description: RDMA devices first, each kind by name
      content:
        application/json:
          schema: {type: array, items: {$ref: "#/components/schemas/Link"}}
    Snapshot:
      description: The counters
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Snapshot"}
    Diff:
      description: What changed
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Diff"}
    Status:
      description: It is so
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Status"}
    Payloads:
      description: Payloads, one after another, until the receiver closes
      content:
        application/octet-stream:
          schema: {type: string, format: binary}
    Events:
      description: >
        Server-sent events, named by type. The data of each is a JSON object with `type`, `time` and `node`, beside
        the fields of a Diff, an Endpoint, a Receiver or a Fault. `endpoints.state` also has `deleted`, and the
        `destination` that changed.
      content:
        text/event-stream:
          schema: {type: string}
    Metrics:
      description: Prometheus's text format
      content:
        text/plain:
          schema: {type: string}
    Description:
      description: OpenAPI 3.1
      content:
        application/yaml:
          schema: {type: string}
    Page:
      description: A page
      content:
        text/html:
          schema: {type: string}
    PageFile:
      description: A script, a style sheet or an icon
      content:
        text/javascript:
          schema: {type: string}
        image/svg+xml:
          schema: {type: string}
        text/css:
          schema: {type: string}
    Problem:
      description: Any other refusal, such as 400 for a wrong request, 401 without the token, 413 for too much JSON, or 503 while draining
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Forbidden:
      description: Outside `fileRoots` or `allowedRemotes`, or a region with another `tag`
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    NotFound:
      description: There is no such thing
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Idle:
      description: The body was silent for `limits.idleTimeout`
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Preview:
      description: A small picture of a frame, or the peak level of each channel of audio
      content:
        image/png:
          schema: {type: string, format: binary}
        application/json:
          schema:
            type: object
            properties:
              peakDbfs: {type: array, items: {type: number}, description: Silence is -144}
    Exists:
      description: The name is taken, and the request had `If-None-Match`
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Conflict:
      description: The endpoint is stopped, the stream has another writer, the port is in use, or a field cannot change in place
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Gone:
      description: Only the last 65,536 outcomes are kept
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    TooLarge:
      description: The payload is too large for the queue or the peer
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Limit:
      description: The limit that `detail` names is reached, or the queue stayed full
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Failed:
      description: A payload failed. The problem has its `id` and `cause`, and a long body's figures
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    NotInState:
      description: The state was not reached in time. The problem has `state` and `lastError`
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Unavailable:
      description: The service is draining, or the node cannot be reached
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}

  schemas:
    Name: {type: string, pattern: "^[A-Za-z0-9._-]{1,64}$"}
    Address: {type: string, description: "HOST:PORT", examples: ["10.0.0.7:2000"]}
    Size: {type: [string, integer], description: "Bytes, or text such as `64MiB`"}
    Duration: {type: string, description: "A number and one of `ns`, `us`, `ms`, `s`, `m` and `h`", examples: [5s]}
    Rate: {type: [string, number], description: "Payloads a second: `60`, `59.94` (which means 60000/1001) or `60000/1001`"}
    Time: {type: string, format: date-time}
    Timestamp: {type: string, pattern: "^[0-9]+:[0-9]+$", description: "TAI `seconds:nanoseconds`"}
    UserData: {type: string, pattern: "^[0-9]+$", description: An unsigned 64-bit number}
    StreamId: {type: integer, minimum: 0, maximum: 65535}
    State: {type: string, enum: [connecting, connected, error, stopped]}
    Provider:
      type: string
      enum: [auto, efa, efa-direct, tcp, sockets, verbs]
      default: auto
      description: A named one never falls back. `auto` is the best that both ends have
    Format:
      type: string
      enum: [cdi, v210, yuv422p10le, uyvy422, yuv422p, gbrp10le, rgb24, s16le, s24le, s32le, f32le, wav, nut, records, json]
      default: cdi
    Verdicts:
      type: object
      description: By destination, where the payload stood when it got its outcome
      additionalProperties: {type: string, enum: [delivered, sent, failed, pending]}
    Cause:
      type: string
      description: >
        `connection-lost`, `timeout`, `dropped`, `late`, `checksum`, `sink`, `too-large`, `stopped` or `fabric`
    CountsByCause: {type: object, additionalProperties: {type: integer}}
    Percentiles:
      type: object
      description: Microseconds, over the last ten to twenty seconds that had any
      required: [p50, p99, p999, max]
      properties:
        p50: {type: integer}
        p99: {type: integer}
        p999: {type: integer}
        max: {type: integer}

    EndpointSpec:
      type: object
      description: It has `remote` or `destinations`
      properties:
        remote: {$ref: "#/components/schemas/Address", description: The receiver's host and UDP control port}
        destinations:
          type: object
          description: 1 to 16, by name. What one does not give is the endpoint's
          additionalProperties:
            type: object
            required: [remote]
            properties:
              remote: {$ref: "#/components/schemas/Address"}
              provider: {$ref: "#/components/schemas/Provider"}
              device: {type: string}
              packetSize: {$ref: "#/components/schemas/Size"}
              peerTimeout: {$ref: "#/components/schemas/Duration"}
              checksum: {type: boolean}
        require: {type: string, enum: [all, any], default: all, description: Which destinations must have a payload}
        fallback:
          type: object
          description: What a live endpoint sends while a stream has no payloads. Audio is silent
          properties:
            video: {type: string, enum: [hold, bars, black], default: hold}
            after: {$ref: "#/components/schemas/Duration", description: 100ms by default}
        provider: {$ref: "#/components/schemas/Provider"}
        device: {type: string, description: "The adapter; the first by default, and with `any` the one with the fewest destinations"}
        packetSize: {$ref: "#/components/schemas/Size", description: Header included; by default the best for provider and peer}
        batch:
          type: object
          properties:
            packets: {type: integer, minimum: 1, maximum: 1024, default: 16}
            linger: {$ref: "#/components/schemas/Duration", description: How long an unflushed tail is held; 1ms by default}
            more: {type: boolean, description: Whether to set FI_MORE within a batch; by default wherever that is safe}
        queueSize: {$ref: "#/components/schemas/Size", description: "The most payload bytes held, and the largest payload; 64MiB by default, up to 1GiB"}
        timeout: {$ref: "#/components/schemas/Duration", description: How long a payload may wait while nothing moves; 10s by default}
        live: {type: boolean, default: false, description: Drop whole payloads and never make a producer wait}
        peerTimeout: {$ref: "#/components/schemas/Duration", description: "Silence after which the peer is lost; 2s by default, or 20s for an SDK peer"}
        deadline: {$ref: "#/components/schemas/Duration", description: A slower payload is late}
        dropLate: {type: boolean, default: false, description: Fail a late payload that has not begun}
        checksum: {type: boolean, default: true, description: A CRC32 for each payload to an efatx peer}
        tag: {type: string, description: The protection tag that a region must share}
        streams:
          type: object
          description: By stream id; none for raw payloads
          additionalProperties: {$ref: "#/components/schemas/StreamSpec"}
        source: {$ref: "#/components/schemas/SourceSpec"}
    StreamSpec:
      type: object
      description: One of `video`, `audio` and `ancillary`
      properties:
        video:
          type: object
          required: [width, height, rate]
          properties:
            width: {type: integer, minimum: 1, maximum: 16384}
            height: {type: integer, minimum: 1, maximum: 16384}
            sampling: {type: string, enum: ["YCbCr-4:2:2", "YCbCr-4:4:4", RGB], default: "YCbCr-4:2:2"}
            depth: {type: integer, enum: [8, 10, 12], default: 10}
            rate: {$ref: "#/components/schemas/Rate"}
            colorimetry: {type: string, enum: [BT601, BT709, BT2020, BT2100, ST2065-1, ST2065-3, XYZ], default: BT709}
            interlace: {type: boolean, default: false}
            segmented: {type: boolean, default: false}
            tcs: {type: string, enum: [SDR, PQ, HLG, LINEAR, BT2100LINPQ, BT2100LINHLG, ST2065-1, ST428-1, DENSITY]}
            range: {type: string, enum: [NARROW, FULLPROTECT, FULL]}
            par: {type: string, description: "The pixels' aspect ratio, such as 4:3"}
        audio:
          type: object
          description: Interleaved signed 24-bit big-endian samples
          properties:
            order: {type: string, enum: [M, DM, ST, LtRt, SGRP, "51", "71", "222"], default: ST}
            sampleRate: {type: integer, enum: [48000, 96000], default: 48000}
            language: {type: string, description: Two or three letters}
        ancillary: {type: object, maxProperties: 0}
        profile: {type: string, enum: ["01.00", "02.00"], default: "02.00", description: The CDI baseline profile}
        configEvery:
          type: integer
          default: 1
          description: The configuration goes with every so many payloads; 0 for only the first after connecting
    SourceSpec:
      type: object
      description: A built-in input, with one of `pattern`, `file` and `receiver`
      properties:
        pattern: {type: string, enum: [counter, bars, tone]}
        file: {type: string, description: A path under fileRoots}
        format: {$ref: "#/components/schemas/Format", description: The file's}
        receiver: {$ref: "#/components/schemas/Name", description: The receiver to relay}
        loop: {type: boolean, default: false, description: Start the file again at its end}
        payloadSize: {$ref: "#/components/schemas/Size"}
        rate: {$ref: "#/components/schemas/Rate"}
        count: {type: integer, description: Payloads for each stream; no end by default}
        stream: {$ref: "#/components/schemas/StreamId", description: The one stream to feed; by default all that it suits}
        pace: {type: boolean, default: true, description: Whether video and audio go at their own rate}
    Endpoint:
      type: object
      required: [name, spec, state, stateSince, provider, link, peer, queueLevel, lastError, stats]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        spec: {$ref: "#/components/schemas/EndpointSpec"}
        state: {$ref: "#/components/schemas/State"}
        stateSince: {$ref: "#/components/schemas/Time"}
        provider: {type: [string, "null"], description: "The one in use, while connected"}
        link: {type: [string, "null"], description: "The one in use, while connected"}
        peer: {type: [string, "null"], enum: [efatx, cdi, null]}
        packetSize: {type: [integer, "null"], description: "What was agreed, while connected"}
        health: {type: string, enum: [ok, degraded, failing, stopped]}
        healthReason: {type: [string, "null"]}
        streams:
          type: object
          description: By id, those that it declares, or else those that uploads have brought
          additionalProperties:
            type: object
            properties:
              uri: {type: [string, "null"]}
              config: {type: [string, "null"]}
        queueLevel: {type: string, enum: [empty, intermediate, full]}
        queuedBytes: {type: integer}
        lastError: {$ref: "#/components/schemas/LastError"}
        stats: {$ref: "#/components/schemas/SendStats"}
        destinations:
          type: object
          description: By name; `remote` is called `default`
          additionalProperties:
            type: object
            required: [remote, state, provider, link, peer, lastError, stats]
            properties:
              remote: {$ref: "#/components/schemas/Address"}
              device: {type: [string, "null"], description: "The one that was named or chosen"}
              state: {$ref: "#/components/schemas/State"}
              stateSince: {$ref: "#/components/schemas/Time"}
              provider: {type: [string, "null"]}
              link: {type: [string, "null"]}
              peer: {type: [string, "null"], enum: [efatx, cdi, null]}
              packetSize: {type: [integer, "null"]}
              lastError: {$ref: "#/components/schemas/LastError"}
              stats: {$ref: "#/components/schemas/SendStats"}
    SendStats:
      type: object
      description: At any moment, accepted = delivered + sent + failed + pending
      required: [accepted, delivered, sent, failed, failedByCause, pending, late, bytes]
      properties:
        accepted: {type: integer}
        delivered: {type: integer}
        sent: {type: integer}
        failed: {type: integer}
        failedByCause: {$ref: "#/components/schemas/CountsByCause"}
        pending: {type: integer}
        late: {type: integer}
        bytes: {type: integer, description: Of payloads delivered or sent}
        packets: {type: integer}
        flushes: {type: integer}
        retries: {type: integer}
        resets: {type: integer}
        discardedBytes: {type: integer, description: Remainders of less than a frame or a sample}
        lastPayloadAt: {type: [string, "null"], format: date-time}
        latencyMicros: {$ref: "#/components/schemas/Percentiles", description: From acceptance to outcome}
        pacingErrorMicros: {$ref: "#/components/schemas/Percentiles", description: How long after their time paced payloads were accepted}
        filled: {type: integer, description: Payloads that fallback sent}
        discontinuities: {type: integer, description: How often a live time line has moved to the present}
    Accepted:
      type: object
      required: [id]
      properties:
        id: {type: string}
    Outcome:
      type: object
      required: [id, outcome]
      properties:
        id: {type: string}
        outcome:
          type: string
          enum: [delivered, sent, failed, pending]
          description: >
            `delivered`: an efatx receiver checked and wrote all of it. `sent`: the fabric of an SDK peer confirmed every
            packet. `failed`: it may or may not have arrived. `pending` has no further fields.
        cause: {$ref: "#/components/schemas/Cause"}
        detail: {type: string, description: Why it failed}
        bytes: {type: integer}
        packets: {type: integer}
        latencyMicros: {type: integer}
        late: {type: boolean}
        destinations: {$ref: "#/components/schemas/Verdicts"}
    UploadStats:
      type: object
      required: [payloads, bytes, delivered, sent, failed]
      properties:
        payloads: {type: integer}
        bytes: {type: integer, description: Of payloads delivered or sent}
        delivered: {type: integer}
        sent: {type: integer}
        failed: {type: integer}
        discardedBytes: {type: integer, description: A remainder of less than a frame or a sample}

    ReceiverSpec:
      type: object
      required: [listen]
      properties:
        listen: {$ref: "#/components/schemas/Address", description: The UDP control port; port 0 for any}
        provider: {$ref: "#/components/schemas/Provider"}
        file: {type: string, description: A path under fileRoots to append to; payloads are discarded without one}
        format: {$ref: "#/components/schemas/Format", description: The file's}
        stream: {$ref: "#/components/schemas/StreamId", description: The one stream to write; all by default}
        device: {type: string, description: The adapter; the first by default}
        peerTimeout: {$ref: "#/components/schemas/Duration", description: Silence after which a transmitter is lost}
        bufferSize: {$ref: "#/components/schemas/Size", description: "256MiB by default, up to 1GiB"}
        maxPayloadSize: {$ref: "#/components/schemas/Size", description: "64MiB by default, or bufferSize if that is less"}
        dataPorts: {type: [string, integer], description: "TCP ports, one for each transmitter, such as 2001-2016"}
        advertise: {type: string, description: The IPv4 address at which transmitters reach the data ports}
    Receiver:
      type: object
      required: [name, spec, listen, transmitters, streams, lastError, stats]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        spec: {$ref: "#/components/schemas/ReceiverSpec"}
        listen: {$ref: "#/components/schemas/Address", description: With the port that it has}
        health: {type: string, enum: [ok, degraded, failing], description: By its errors of the last 30 s}
        healthReason: {type: [string, "null"]}
        transmitters:
          type: array
          items:
            type: object
            properties:
              address: {$ref: "#/components/schemas/Address"}
              peer: {type: string, enum: [efatx, cdi]}
              provider: {type: [string, "null"]}
              packetSize: {type: [integer, "null"]}
              state: {type: string, enum: [connecting, connected]}
              payloads: {type: integer}
        streams:
          type: object
          description: By stream id, with what its last payload said
          additionalProperties:
            type: object
            properties:
              uri: {type: [string, "null"]}
              config: {type: [string, "null"]}
              payloads: {type: integer}
              bytes: {type: integer}
              timestamp: {$ref: "#/components/schemas/Timestamp"}
              userData: {$ref: "#/components/schemas/UserData"}
              missing: {type: integer, description: Frames or pieces of audio that the timestamps show to be missing}
              gaps: {type: integer, description: In how many runs}
              idle: {type: boolean, description: Whether it has stopped coming}
              rate: {type: [number, "null"], description: "Payloads a second, as measured; null for the first second"}
              delayMicros: {type: [integer, "null"], description: From the last payload's timestamp to its arrival}
        lastError: {$ref: "#/components/schemas/LastError"}
        stats:
          type: object
          required: [payloads, bytes, packets, failed]
          properties:
            payloads: {type: integer}
            bytes: {type: integer}
            packets: {type: integer}
            late: {type: integer}
            failed: {type: integer}
            failedByCause: {$ref: "#/components/schemas/CountsByCause"}
            transitMicros: {$ref: "#/components/schemas/Percentiles", description: From the transmitter's clock to this one's}
            dropped:
              type: object
              description: Packets and control datagrams
              properties:
                duplicate: {type: integer}
                stale: {type: integer}
                malformed: {type: integer}
                datagram: {type: integer}
            bufferedBytes: {type: integer}
            readers: {type: integer}
            missedByReaders: {type: integer}
            filtered: {type: integer, description: "Payloads that the receiver's `stream` or `format` left out of its output."}

    RegionSpec:
      type: object
      required: [path]
      properties:
        path: {type: string, description: A file under fileRoots}
        offset: {$ref: "#/components/schemas/Size", description: 0 by default}
        length: {$ref: "#/components/schemas/Size", description: The rest of the file by default}
        tag: {type: string, description: The protection tag that an endpoint must share}
    Region:
      type: object
      required: [name, spec, length, inFlight]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        spec: {$ref: "#/components/schemas/RegionSpec"}
        length: {type: integer}
        inFlight: {type: integer, description: Sends that may still read it}
        registrations:
          type: array
          items:
            type: object
            properties:
              endpoint: {$ref: "#/components/schemas/Name"}
              offset: {type: integer}
              length: {type: integer}
              users: {type: integer}
        copiedBy:
          type: array
          description: Endpoints whose device cannot pin the file, and which copy from it
          items: {$ref: "#/components/schemas/Name"}

    Kind: {type: string, enum: [rdma, net]}
    Health: {type: string, enum: [ok, unknown, degraded]}
    Findings:
      type: array
      items:
        type: object
        required: [meaning, time]
        properties:
          port: {type: [integer, "null"]}
          group: {type: [string, "null"]}
          name: {type: [string, "null"]}
          delta: {type: [integer, "null"]}
          meaning: {type: string, description: "What happened, what it does to a stream, and what to check"}
          blame: {type: [string, "null"], enum: [link, receiver, host, null]}
          time: {$ref: "#/components/schemas/Time"}
    Counters:
      type: array
      items:
        type: object
        required: [port, group, name, value]
        properties:
          port: {type: [integer, "null"], description: Null at device level}
          group: {type: string, description: The sysfs folder}
          name: {type: string}
          value: {type: integer, description: Exact to 64 unsigned bits}
          saturated: {type: boolean, description: It is stuck at its ceiling}
    Unreadable:
      type: array
      items:
        type: object
        required: [port, group, name, reason]
        properties:
          port: {type: [integer, "null"]}
          group: {type: [string, "null"]}
          name: {type: [string, "null"], description: Null for a whole group}
          reason: {type: string}
    Link:
      type: object
      required: [name, kind, health]
      properties:
        lastDiff:
          description: Of its last two samples
          oneOf:
            - $ref: "#/components/schemas/Diff"
            - type: "null"
        name: {type: string}
        kind: {$ref: "#/components/schemas/Kind"}
        driver: {type: [string, "null"]}
        state: {type: [string, "null"]}
        ports:
          type: array
          items:
            type: object
            properties:
              port: {type: integer}
              state: {type: [string, "null"]}
              rate: {type: [string, "null"]}
              linkLayer: {type: [string, "null"]}
              physicalState: {type: [string, "null"]}
        health: {$ref: "#/components/schemas/Health"}
        findings: {$ref: "#/components/schemas/Findings"}
    Snapshot:
      type: object
      required: [link, takenAt, counters, unavailable]
      properties:
        id: {type: string, description: If it is kept}
        link: {type: string}
        kind: {$ref: "#/components/schemas/Kind"}
        takenAt: {$ref: "#/components/schemas/Time"}
        counters: {$ref: "#/components/schemas/Counters"}
        unavailable: {$ref: "#/components/schemas/Unreadable"}
    Diff:
      type: object
      required: [link, seconds, counters, added, removed]
      properties:
        link: {type: string}
        kind: {$ref: "#/components/schemas/Kind"}
        state: {type: [string, "null"]}
        seconds: {type: number}
        counters:
          type: array
          description: Those that changed
          items:
            type: object
            required: [port, group, name, delta]
            properties:
              port: {type: [integer, "null"]}
              group: {type: string}
              name: {type: string}
              delta: {type: integer, description: New less old}
              perSecond: {type: number, description: Absent if it fell}
              fell: {type: boolean, description: "After a reset, a wrap, or a level that sank"}
              saturated: {type: boolean}
        added: {$ref: "#/components/schemas/Counters"}
        removed: {$ref: "#/components/schemas/Counters"}
        unavailable: {$ref: "#/components/schemas/Unreadable"}
        recreated: {type: boolean, description: The link was deleted and made again in between}
        health: {$ref: "#/components/schemas/Health"}
        findings: {$ref: "#/components/schemas/Findings"}

    Node:
      type: object
      required: [name]
      properties:
        gone: {type: string, enum: [left, lost], description: "Only for one that has gone, with a goodbye or without"}
        name: {$ref: "#/components/schemas/Name"}
        url: {type: [string, "null"], description: Of its own HTTP API}
        listen: {type: [string, "null"], description: Its cluster address}
        startedAt: {$ref: "#/components/schemas/Time"}
        self: {type: boolean, description: Whether it is the node that answers}
    Status:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [ok, ready]}
    LastError:
      oneOf:
        - $ref: "#/components/schemas/Fault"
        - type: "null"
    Fault:
      type: object
      description: Something that went wrong while nobody was waiting for an answer
      required: [resource, code, operation, detail, time]
      properties:
        resource: {type: string, description: Such as endpoints/studio}
        destination: {type: [string, "null"], description: "Which of an endpoint's, if it is about one"}
        code: {type: string, description: "Stable, such as no-answer, data-path or connection-lost"}
        operation: {type: string}
        detail: {type: string}
        providerText: {type: [string, "null"], description: libfabric's own words}
        hint: {type: [string, "null"], description: What to check}
        blame: {type: string, enum: [link, receiver, producer, host], description: The likeliest cause of a stream's trouble}
        diagnosis: {type: string, description: The same in words}
        linkDiff: {$ref: "#/components/schemas/Diff", description: The link's counters over the seconds before}
        time: {$ref: "#/components/schemas/Time"}
    Problem:
      type: object
      description: The fields after `detail` are there only where the route says so
      required: [status, title, code, detail]
      properties:
        status: {type: integer}
        title: {type: string}
        code:
          type: string
          description: >
            Stable. 400: `malformed`, `invalid`, `invalid-name`, `unknown-field`, `empty-payload`, `wrong-size`, `wrong-format`,
            `out-of-bounds`, `provider-unavailable`. 401: `unauthorized`. 403: `forbidden`, `wrong-tag`,
            `outside-file-roots`. 404: `not-found`. 405: `method-not-allowed`. 408: `idle`. 409: `stopped`,
            `stream-busy`, `replaced`, `needs-replace`, `address-in-use`. 410: `gone`. 412: `exists`.
            413: `too-large`. 429: `queue-full`, `limit`.
            500: `internal`. 502: `payload-failed`. 503: `draining`, `unavailable`. 504: `timeout`.
        detail: {type: string, description: The cause and the remedy}
        id: {type: string}
        outcome: {type: string, enum: [failed]}
        cause: {type: [string, "null"]}
        bytes: {type: integer}
        packets: {type: integer}
        latencyMicros: {type: integer}
        late: {type: boolean}
        destinations: {$ref: "#/components/schemas/Verdicts"}
        payloads: {type: integer}
        delivered: {type: integer}
        sent: {type: integer}
        failed: {type: integer}
        discardedBytes: {type: integer}
        state: {$ref: "#/components/schemas/State"}
        lastError: {$ref: "#/components/schemas/LastError"}
