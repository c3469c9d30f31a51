# Shown only to a small model, and only when the config has no examples of its own.
entities:
  - text: Ibuprofen reduced swelling of the knee in Wistar rats, according to a study from Kyoto University.
    reply:
      entities:
        - {entity: Ibuprofen, label: CHEMICAL}
        - {entity: knee, label: ANATOMY}
        - {entity: Wistar rats, label: SPECIES}
        - {entity: Kyoto University, label: ORGANIZATION}
      key_terms: [swelling]
  - text: Marie Curie worked in Paris. Radium later found a use against cervical cancer, since radiation kills dividing cells.
    reply:
      entities:
        - {entity: Marie Curie, label: PERSON}
        - {entity: Paris, label: LOCATION}
        - {entity: Radium, label: CHEMICAL}
        - {entity: cervical cancer, label: DISEASE}
      key_terms: [radiation]
key_phrases:
  - text: Coral bleaching follows marine heatwaves, when polyps expel their symbiotic algae. It has become more common.
    reply:
      key_terms: [Coral bleaching, marine heatwaves, symbiotic algae]
relations:
  - text: After a long illness, and with her notes on the engine little read, Ada Lovelace died in London at the age of 36.
    reply:
      relations:
        - {head: Ada Lovelace, head_type: person, relation: died in, tail: London, tail_type: location}
  - text: The dose was doubled in May. Metformin, which activates AMPK, is the first choice for type 2 diabetes.
    reply:
      relations:
        - {head: Metformin, head_type: drug, relation: activates, tail: AMPK, tail_type: protein}
        - {head: Metformin, head_type: drug, relation: treats, tail: type 2 diabetes, tail_type: disease}
  - text: The programmer Grace Hopper, then a director at Remington Rand, did not expect the work to be finished that year.
    reply:
      relations:
        - {head: Grace Hopper, head_type: person, relation: works for, tail: Remington Rand, tail_type: company}
triples:
  - text: The dose was doubled in May. Metformin, which activates AMPK, is the first choice for type 2 diabetes.
    reply:
      triples:
        - {subject: Metformin, subject_type: drug, predicate: activates, object: AMPK, object_type: protein, quote: "Metformin, which activates AMPK"}
        - {subject: Metformin, subject_type: drug, predicate: treats, object: type 2 diabetes, object_type: disease, quote: the first choice for type 2 diabetes}
events:
  - text: The weather was mild. On Tuesday the council closed the harbour bridge, and engineers inspected its cables.
    reply:
      events:
        - trigger: closed
          event_type: closure
          arguments: [{role: agent, text: the council}, {role: object, text: the harbour bridge}, {role: time, text: Tuesday}]
          quote: On Tuesday the council closed the harbour bridge
        - trigger: inspected
          event_type: inspection
          arguments: [{role: agent, text: engineers}, {role: object, text: its cables}]
          quote: engineers inspected its cables
questionnaire:
  - text: |-
      Sleep Diary Check

      During the past month, how often did this happen? | Never | Now and then | Often
      1. Waking before the alarm | 0 | 1 | 2
      2. Dozing off while reading | 0 | 1 | 2

      Do you work at night? Yes No

      Add the answers for the total score.
    reply:
      activity:
        prefLabel: Sleep Diary Check
        preamble: During the past month, how often did this happen?
        sharedOptions: [{name: Never, value: 0}, {name: Now and then, value: 1}, {name: Often, value: 2}]
        quote: Sleep Diary Check
      items:
        - {question: Waking before the alarm, inputType: radio, responseOptions: [], quote: 1. Waking}
        - {question: Dozing off while reading, inputType: radio, responseOptions: [], quote: 2. Dozing}
        - question: Do you work at night?
          inputType: radio
          responseOptions: [{name: "Yes", value: null}, {name: "No", value: null}]
          quote: Do you work
      scores:
        - {name: total score, method: sum, items: [], quote: Add the answers for the total score}
