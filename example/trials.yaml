# A schema in the short form. Use it with `--schema example/trials.yaml`, or store it with `schema add`.
name: trials
description: Clinical trials and their arms.
fields:
  trials:
    many: true
    fields:
      name: {identity: true}
      phase: [I, II, III, IV]
      participants: integer
      condition: {quoted: true, align: MONDO}
      arms:
        many: true
        fields:
          drug: {identity: true}
          dose: string
