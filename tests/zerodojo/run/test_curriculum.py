import pytest

from zerodojo.run.curriculum import Curriculum, CurriculumSettings, CurriculumState


def make(levels=4, **settings):
    return Curriculum(CurriculumSettings(**{"window": 10} | settings), levels, CurriculumState())


def promotions(curriculum, results, level=1):
    return [index for index, won in enumerate(results) if curriculum.record(level, won)]


def test_ninety_percent_of_a_full_window_promotes():
    assert promotions(make(), [1] * 12) == [9]
    assert promotions(make(), [0, 0] + [1] * 12) == [10]
    assert promotions(make(), [1, 1, 1, 1, 0] * 20) == []


def test_a_streak_of_five_promotes_and_a_draw_breaks_it():
    assert promotions(make(mode="streak"), [1, 1, 1, 1, 0.5, 1, 1, 1, 1, 1]) == [9]


def test_only_the_current_level_counts():
    curriculum = make()
    promotions(curriculum, [1] * 500)
    assert curriculum.state.level == 2
    assert curriculum.success_rate is None


def test_it_stays_between_the_start_and_top_levels():
    curriculum = make(start_level=2, top_level=3)
    assert curriculum.control_state().level_shares == [0, 1]
    for level in (2, 3, 4):
        promotions(curriculum, [1] * 20, level)
    assert curriculum.state.level == 3
    assert curriculum.control_state().level_shares == pytest.approx([0, 0.1, 0.9])


def test_a_promotion_boosts_exploration_for_a_while():
    curriculum = make(exploration_boost=2.0, boost_episodes=100)
    explorations = [curriculum.control_state().exploration]
    promotions(curriculum, [1] * 10)
    for episodes in (0, 50, 500):
        curriculum.count_episodes(episodes)
        explorations.append(curriculum.control_state().exploration)
    assert explorations == [1, 2, 1.5, 1]


def test_uniform_mode_plays_every_level_and_never_promotes():
    curriculum = make(mode="uniform")
    assert curriculum.control_state().level_shares == [0.25] * 4
    assert promotions(curriculum, [1] * 50, level=4) == []


def test_epsilon_decays_with_each_episode_and_a_promotion_boosts_it():
    curriculum, epsilons = make(), []
    for episodes in (0, 100, 10_000):
        curriculum.count_episodes(episodes)
        epsilons.append(curriculum.control_state().epsilon)
    promotions(curriculum, [1] * 10)
    assert [*epsilons, curriculum.control_state().epsilon] == pytest.approx(
        [1, 0.995**100, 0.01, 0.3]
    )
