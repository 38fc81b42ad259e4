#pragma once

namespace kindred {

// What a change is for. A disk that is nearly full still takes those that give space back.
enum class RoomFor { new_data, deletes };

}  // namespace kindred
