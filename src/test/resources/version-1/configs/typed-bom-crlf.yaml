# As typed by hand, in Zürich
http:
  listen: localhost:8081
drainTimeout: 1500ms
fileRoots: /dev/shm
stateDir:
limits: {endpoints: "12", queueMemory: 2 GiB}
transmit: {busyPoll: "true"}
log: {level: WARN}
receivers:
  monitor: {listen: 127.0.0.1:2000, provider: TCP, dataPorts: 2001, bufferSize: 1048576}
endpoints:
  studio:
    remote: 127.0.0.1:2000
    live: True
    tag: 2026
    batch:
    streams:
      1: {video: {width: "1920", height: 1080, rate: 59.94, sampling: ycbcr-4:2:2}, profile: "01.00"}
      2: {audio: {order: 51}}
      3: {ancillary: {}}
