# Every setting of `efatx serve`. A value is the default unless its comment says "example".
# Copy what you need; `efatx serve --check --config FILE` checks the result. See docs/configuration.md.

http:
  listen: "127.0.0.1:8080"        # beyond loopback it needs tokenFile or allowAnonymous; port 0 takes any
  tokenFile: /etc/efatx/token     # example. All but probes and static pages then need the bearer token in it
  allowAnonymous: false           # true lets whoever reaches the port drive the service
  allowedHosts: [efatx.internal]  # example. Without a token, further names that a Host header may have
  tls:                            # example. HTTPS in place of HTTP
    certFile: /etc/efatx/cert.pem # PEM, the server's certificate first
    keyFile: /etc/efatx/key.pem   # PEM, RSA or EC, without a password

stateDir: /var/lib/efatx          # example. Keeps what HTTP callers create; without it a restart forgets them
fileRoots: [/dev/shm]             # example. The only places that HTTP callers may name files in; none by default
allowedRemotes: [0.0.0.0/0]       # where endpoints may send; [] allows nothing
allowedSenders: [0.0.0.0/0]       # whom receivers answer
drainTimeout: 5s                  # how long pending payloads get at shutdown

limits:
  endpoints: 1024
  receivers: 256
  regions: 1024
  queueMemory: 64GiB              # every queueSize and bufferSize together; set it to what the host can spare
  eventReaders: 64
  idleTimeout: 5m                 # how long an HTTP client may be silent when it is its turn

transmit:
  verticles: 1                    # event loops that share the endpoints; add one when a core is full
  busyPoll: false                 # true never sleeps: the least latency, for a whole core each
receive:
  verticles: 1
  busyPoll: false

log:
  level: info                     # error, warn, info or debug
  format: text                    # or json, an object a line
  figures: 10s                    # example. How often sending endpoints log their figures; never by default

links:                            # see docs/links.md
  sysfs: /sys                     # the folder that holds class/infiniband and class/net
  interval: 1s                    # between samples, and between stats events
  include: ["rdmap*", "ens*"]     # example. All by default
  exclude: ["veth*"]              # example. Wins over include
  healthWindow: 30s               # how long a rise of an error counter keeps a link degraded
  snapshots:
    max: 1024                     # the oldest makes way
    maxAge: 24h
  log:                            # example. Logs each sampled diff
    description: link counters
    pattern: retrans              # a part of the counters' names; all by default
    level: info
    skipEmpty: true               # says nothing when nothing changed

cluster:                          # example. Shares readings and events; its ports have no token
  node: studio-a
  listen: "10.0.0.5:5701"
  busPort: 5702                   # the event bus; any free port by default
  members: ["10.0.0.6:5701"]

# Entries of the three sections below are the bodies of their PUT, and all are examples.

regions:
  frames:
    path: /dev/shm/frames
    offset: 0
    length: 64MiB                 # the rest of the file by default
    tag: studio                   # only endpoints with the same tag may send from it

receivers:
  monitor:
    listen: "10.0.0.5:2000"       # the UDP control port
    provider: auto                # or efa, efa-direct, tcp, sockets, verbs; a named one never falls back
    device: rdmap0s6              # the first by default
    file: /var/lib/efatx/monitor.raw # appended to; payloads are discarded without it
    stream: 1                     # the one stream to write; all by default
    peerTimeout: 2s               # the default, but 20s for a CDI SDK peer
    bufferSize: 256MiB            # the default
    maxPayloadSize: 64MiB         # the default
    dataPorts: 2001-2016          # for tcp behind a firewall, one a transmitter; any port by default
    advertise: 10.0.0.5           # for tcp behind NAT, where transmitters reach those ports

endpoints:
  studio:
    remote: "10.0.0.7:2000"       # the receiver's control port; a name is resolved at each reconnect
    provider: auto
    device: rdmap0s6
    packetSize: 8000              # header included; by default the best for provider and peer
    batch:
      packets: 16                 # the default. More costs less CPU, and holds neighbours up for longer
      linger: 1ms                 # the default. How long an unflushed tail waits for company
      more: false                 # FI_MORE within a batch; by default wherever that is safe
    queueSize: 64MiB              # the default. Also the largest payload; EFA pins all of it
    timeout: 10s                  # the default. How long a payload may wait while nothing moves
    live: false                   # true drops whole payloads and never makes a producer wait
    peerTimeout: 2s
    deadline: 20ms                # a slower payload counts as late; none by default
    dropLate: false               # true fails a late payload that has not begun
    checksum: true                # CRC32 for each payload, with an efatx peer
    tag: studio
    streams:                      # none for raw payloads
      1:
        video:
          width: 1920
          height: 1080
          sampling: "YCbCr-4:2:2" # the default; or YCbCr-4:4:4, RGB
          depth: 10               # the default; or 8, 12
          rate: 60000/1001
          colorimetry: BT709      # the default
          interlace: false
          segmented: false
          tcs: SDR
          range: NARROW
          par: "1:1"
        profile: "02.00"          # the default; or 01.00, for older receivers
        configEvery: 1            # the default. 0 sends the format only once after connecting
      2:
        audio:
          order: ST               # the default; or M, DM, LtRt, SGRP, 51, 71, 222
          sampleRate: 48000       # the default; or 96000
          language: eng
      3:
        ancillary: {}
    source:                       # a built-in input
      pattern: bars               # or counter, tone
      stream: 1                   # by default every stream that it suits
      pace: true                  # false sends video and audio flat out
  replay:
    remote: "10.0.0.7:2000"
    source:
      file: /var/lib/efatx/capture.raw
      loop: true
      payloadSize: 1MiB
      rate: 100                   # flat out without it
      count: 6000                 # no end by default
