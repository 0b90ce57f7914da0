# Only its headers: libcurl is loaded when a server is to be asked, so no other command waits for it.
find_path(CURL_HEADERS curl/curl.h REQUIRED)

rewarp_component(PUBLIC rewarp_port_contract PRIVATE rewarp_backend_device nlohmann_json::nlohmann_json)
target_include_directories(rewarp_port_planner_chat SYSTEM PRIVATE ${CURL_HEADERS})
