# 1080p colour bars and tone, sent to a main and a backup receiver in the same process over loopback.
log: {figures: 1s}

receivers:
  main: {listen: "127.0.0.1:2000"}
  backup: {listen: "127.0.0.1:2001"}

endpoints:
  studio:
    require: any
    destinations:
      main: {remote: "127.0.0.1:2000"}
      backup: {remote: "127.0.0.1:2001"}
    streams:
      1: {video: {width: 1920, height: 1080, sampling: "YCbCr-4:2:2", depth: 10, rate: "30"}}
      2: {audio: {order: ST, sampleRate: 48000}}
    source: {pattern: bars}
