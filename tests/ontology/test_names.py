from structsense.ontology.names import name_score


def test_the_best_name_is_returned_with_its_score():
    assert name_score("nerve cells", ["neuron", "nerve cell"]) == (0.95, "nerve cell")
    assert name_score("Neuron", ["neuron"]) == (1.0, "neuron")
    assert name_score("neuron", []) == (0.0, "")


def test_a_look_alike_scores_under_a_half():
    assert name_score("COCO", ["Magnolia coco", "coco"])[0] < 0.5
    assert name_score("type 1 diabetes mellitus", ["type 2 diabetes mellitus"])[0] < 0.5
