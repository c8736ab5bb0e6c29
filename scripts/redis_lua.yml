# The globals of a Redis function, for selene.
base: lua51
globals:
  error:
    args:
      - type: any
      - type: number
        required: false
  redis:
    any: true
  cmsgpack:
    any: true
  cjson:
    any: true
