# A live channel on loopback. Colour bars go to main and backup, and main is relayed to a third receiver.
# Try, in another terminal:
#   curl -X DELETE localhost:8080/v1/receivers/main                            # the backup stays on air
#   curl -X PUT localhost:8080/v1/receivers/main -d '{"listen": "127.0.0.1:2000"}'
#   curl -X PATCH localhost:8080/v1/endpoints/studio -d '{"source": null}'     # fallback holds the last frame
#   curl -T film.nut 'localhost:8080/v1/endpoints/studio/stream?format=nut&whenBusy=wait'   # a playlist
receivers:
  main: {listen: "127.0.0.1:2000"}
  backup: {listen: "127.0.0.1:2001"}
  downstream: {listen: "127.0.0.1:2002"}

endpoints:
  studio:
    live: true
    require: any
    destinations:
      main: {remote: "127.0.0.1:2000"}
      backup: {remote: "127.0.0.1:2001"}
    streams:
      1: {video: {width: 1280, height: 720, rate: 25}}
      2: {audio: {order: ST}}
    fallback: {video: hold, after: 100ms}
    source: {pattern: bars}
  relay:
    remote: "127.0.0.1:2002"
    live: true
    source: {receiver: main}
