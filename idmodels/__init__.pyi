from . import (
    corpus as corpus,
    evaluation as evaluation,
    features as features,
    graph as graph,
    inference as inference,
    learning as learning,
    metrics as metrics,
    models as models,
    teaching as teaching,
    views as views,
)
from .corpus import (
    Document as Document,
    Mention as Mention,
    fetch_abt_buy as fetch_abt_buy,
    fetch_cora as fetch_cora,
    fetch_fake_1000 as fetch_fake_1000,
    fetch_febrl as fetch_febrl,
    fetch_gap as fetch_gap,
    fetch_gum as fetch_gum,
    fetch_litbank as fetch_litbank,
    fetch_restaurants as fetch_restaurants,
    read as read,
    simulate as simulate,
    stories as stories,
    story as story,
    write as write,
)
from .evaluation import (
    check_calibration as check_calibration,
    compare as compare,
    cross_validate as cross_validate,
    replicate as replicate,
)
from .graph import (
    Entities as Entities,
    EntityTemplate as EntityTemplate,
    FactorGraph as FactorGraph,
    GaussianEmission as GaussianEmission,
    HitMissEmission as HitMissEmission,
    InfeasibleError as InfeasibleError,
    OnEntities as OnEntities,
    OnMentions as OnMentions,
    OnPairs as OnPairs,
    Pairs as Pairs,
    Parameter as Parameter,
    PitmanYorPrior as PitmanYorPrior,
    Template as Template,
    Transitivity as Transitivity,
    UnsupportedGraphError as UnsupportedGraphError,
    attribute as attribute,
    chinese_restaurant as chinese_restaurant,
    entity_graph as entity_graph,
    largest_entity as largest_entity,
    on_counts as on_counts,
    on_entities as on_entities,
    on_mentions as on_mentions,
    on_pairs as on_pairs,
    on_partition as on_partition,
    on_variables as on_variables,
    pair_graph as pair_graph,
    poisson_sizes as poisson_sizes,
    size_prior as size_prior,
)
from .inference import (
    ConvergenceWarning as ConvergenceWarning,
    Posterior as Posterior,
    check_move as check_move,
    infer as infer,
)
from .metrics import (
    score as score,
)
from .models import (
    AntecedentModel as AntecedentModel,
    BestPreviousMatch as BestPreviousMatch,
    Hybrid as Hybrid,
    Model as Model,
    Model1 as Model1,
    Model2 as Model2,
    Model3 as Model3,
    SingleLink as SingleLink,
    load as load,
    puzzle as puzzle,
    puzzles as puzzles,
)
from .models.linking import (
    link as link,
    resolve as resolve,
)
from .partition import (
    Partition as Partition,
    bell as bell,
    partitions as partitions,
)
from .teaching import (
    homework as homework,
)
from .teaching.lab.widget import lab as lab
