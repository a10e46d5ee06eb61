"""Who may call each route, by the route's name. One that is not listed is for administrators.

A role is needed in the project that the path's `project_id` or `frame_id` belongs to.
"""

from enum import StrEnum

from fuselabel.server.accounts.caller import Role


class Rule(StrEnum):
    PUBLIC = "anyone"
    SIGNED_IN = "anyone who is signed in"
    MEDIA_READER = "members of a project that holds the file, and whoever uploaded it"
    ANY_LEAD = "leads of any project"
    ADMINISTRATOR = "administrators"


_CALLS: dict[Rule | Role, str] = {
    Rule.PUBLIC: """
        health sign_in preview_password_reset reset_password preview_invitation accept_invitation
        openapi
    """,
    Rule.SIGNED_IN: """
        who_am_i sign_out change_password list_tokens create_token revoke_token
        join_by_invitation list_projects
    """,
    Rule.MEDIA_READER: "get_image get_points get_thumbnail get_original",
    Rule.ANY_LEAD: "upload_media",
    Role.ANNOTATOR: """
        get_project get_progress list_frames list_members
        next_frame open_frame submit_frame save_draft discard_draft
        renew_lease release_frame skip_frame suggest fit list_class_sizes
        get_scene play_scene list_tracks reserve_track follow_track preview_track_edit edit_track
    """,
    Role.REVIEWER: """
        get_insights
        get_embedder get_selection list_rounds get_round list_picks get_balance
        get_map get_map_points get_map_colours get_round_on_map list_groups look_up_images search
    """,
    Role.LEAD: """
        change_project add_class change_class
        set_member_role remove_member invite_member list_invitations withdraw_invitation
        push_frames push_video import_file list_export_formats export_labels
        add_detector change_detector reload_detector
        pause_detection resume_detection cancel_detection retry_detection
        choose_embedder remove_embedder pause_embedding resume_embedding push_vectors draw_map
        change_selection start_round queue_frames delete_round apply_round withdraw_round
        export_round
    """,
}
RULES = {name: rule for rule, names in _CALLS.items() for name in names.split()}


def rule_of(route_name: str | None) -> Rule | Role:
    return RULES.get(route_name or "", Rule.ADMINISTRATOR)
