# The globals of a Redis function, for selene.
base: lua51
globals:
  redis:
    any: true
  cmsgpack:
    any: true
  cjson:
    any: true
