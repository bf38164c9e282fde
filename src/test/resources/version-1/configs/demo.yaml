# 1080p colour bars and tone, sent to a receiver in the same process over loopback.
log: {figures: 1s}

receivers:
  monitor: {listen: "127.0.0.1:2000"}

endpoints:
  studio:
    remote: "127.0.0.1:2000"
    streams:
      1: {video: {width: 1920, height: 1080, sampling: "YCbCr-4:2:2", depth: 10, rate: "30"}}
      2: {audio: {order: ST, sampleRate: 48000}}
    source: {pattern: bars}
